// A checkpoint's weights as the tree of modules that their names spell.
import type { Tensor } from '../../model/tensor';

/** Deeper names count as one module from here on, so that no walk of the tree can overflow. */
const MAX_DEPTH = 32;

const NO_CHILDREN: ReadonlyMap<string, Module> = new Map();

/** Its children are found when they are asked for: most of a large tree is never looked at. */
export class Module {
  /** Set where the path is a tensor's whole name. */
  tensor?: Tensor;
  private below?: Tensor[];
  private found = NO_CHILDREN;

  constructor(
    readonly path: string,
    readonly parent?: Module,
    private readonly depth = 0,
  ) {}

  get children(): ReadonlyMap<string, Module> {
    if (this.below) this.found = this.split(this.below);
    this.below = undefined;
    return this.found;
  }

  add(tensor: Tensor): void {
    if (this.below) this.below.push(tensor);
    else this.below = [tensor];
  }

  private split(tensors: readonly Tensor[]): Map<string, Module> {
    const children = new Map<string, Module>();
    const from = this.depth && this.path.length + 1;
    let [key, child]: [string, Module?] = [''];
    for (const tensor of tensors) {
      const { name } = tensor;
      let end = this.depth < MAX_DEPTH ? from : name.length;
      while (end < name.length && name[end] !== '.' && name[end] !== '/') end++;
      const isWhole = end === name.length;
      // Neighbours mostly share their module.
      if (!child || end - from !== key.length || !name.startsWith(key, from))
        child = children.get((key = name.slice(from, end)));
      // `a.b` and `a/b` are two tensors.
      if (isWhole && child?.tensor) [key, child] = [`/${name}`, undefined];
      if (!child) children.set(key, (child = new Module(name.slice(0, end), this, this.depth + 1)));
      if (isWhole) child.tensor = tensor;
      else child.add(tensor);
    }
    return children;
  }
}

export function moduleTree(tensors: Iterable<Tensor>): Module {
  const root = new Module('');
  for (const tensor of tensors) root.add(tensor);
  return root;
}

export function moduleAt(from: Module | undefined, path: string): Module | undefined {
  const cut = path.indexOf('.');
  if (!from || cut < 0) return from?.children.get(path);
  return moduleAt(from.children.get(path.slice(0, cut)), path.slice(cut + 1));
}

export function* modulesIn(module: Module): Generator<Module> {
  yield module;
  for (const child of module.children.values()) yield* modulesIn(child);
}

export function tensorsIn(module: Module, found: Tensor[] = []): Tensor[] {
  if (module.tensor) found.push(module.tensor);
  for (const child of module.children.values()) tensorsIn(child, found);
  return found;
}

/** The numbered children that a path such as `encoder.layer.#` stands for. */
export function numberedAt(from: Module | undefined, pattern: string): Map<number, Module> {
  const cut = pattern.lastIndexOf('.');
  const stem = pattern.slice(cut + 1, -1);
  const numbered = new Map<number, Module>();
  for (const [key, child] of moduleAt(from, pattern.slice(0, cut))?.children ?? []) {
    const digits = key.slice(stem.length);
    if (key.startsWith(stem) && /^\d{1,4}$/.test(digits)) numbered.set(Number(digits), child);
  }
  return numbered;
}
