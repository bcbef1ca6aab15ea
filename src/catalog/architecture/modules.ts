// A checkpoint's weights as the tree of modules that their names spell.
import type { Tensor } from '../../model/tensor';

export interface Module {
  readonly path: string;
  readonly parent?: Module;
  readonly children: Map<string, Module>;
  /** Set where the path is a tensor's whole name. */
  tensor?: Tensor;
}

/** Deeper names count as one module from here on, so that no walk of the tree can overflow. */
const MAX_DEPTH = 32;

export function moduleTree(tensors: Iterable<Tensor>): Module {
  const root: Module = { path: '', children: new Map() };
  for (const tensor of tensors) {
    const { name } = tensor;
    let module = root;
    for (let from = 0, at = 0, depth = 0; at <= name.length; at++) {
      const isCut = depth < MAX_DEPTH && (name[at] === '.' || name[at] === '/');
      if (!isCut && at < name.length) continue;
      let key = name.slice(from, at);
      // `a.b` and `a/b` are two tensors.
      if (at === name.length && module.children.get(key)?.tensor) key = `/${name}`;
      if (!module.children.has(key))
        module.children.set(key, { path: name.slice(0, at), parent: module, children: new Map() });
      module = module.children.get(key)!;
      from = at + 1;
      depth++;
    }
    module.tensor = tensor;
  }
  return root;
}

export function moduleAt(from: Module | undefined, path: string): Module | undefined {
  return path.split('.').reduce((module, key) => module?.children.get(key), from);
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
