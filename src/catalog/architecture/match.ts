// Holds a family's flow against a model's modules.
import { isTrained } from '../../model/classes';
import type { Tensor } from '../../model/tensor';
import { stepOf, type Family, type Flow, type Repeat, type Step } from './flow';
import { moduleAt, numberedAt, tensorsIn, type Module } from './modules';
import type { Settings } from './settings';

/** One operation of a model. */
export interface Part {
  /** As its family's flow calls it: `q`, `qkv`, `router`, `embedding`, `head`. */
  readonly role: string;
  readonly op: string;
  /** The path of its module, even of a missing one; '' for an operation without weights. */
  readonly module: string;
  /** The path of the numbered block that holds it, or ''. */
  readonly block: string;
  /** The number of the outermost such block, and of the expert. */
  readonly layer?: number;
  readonly expert?: number;
  /** Its main weight first. */
  readonly tensors: readonly Tensor[];
  /** Places among the parts. */
  readonly inputs: readonly number[];
  /** The flow calls for weights that the checkpoint does not name. */
  readonly isMissing?: boolean;
  /** Its main weight is another part's. */
  readonly isTied?: boolean;
}

/** Where in the model a flow is followed. */
interface Place extends Pick<Part, 'block' | 'layer' | 'expert'> {
  /** Modules are looked for in each of these, the innermost first. */
  readonly homes: readonly Module[];
  /** Decides what a block holds: itself, or for one that is absent, its neighbour. */
  readonly like: readonly Module[];
}

/** A config that promises more blocks than this is not believed. */
const MOST_ABSENT = 1024;
const MOST_PARTS = 2 ** 18;
const MOST_PARTS_UNPROVED = 2 ** 13;
const NO_PARTS: readonly number[] = [];
const PREDICTS_TOKENS = /CausalLM|LMHead|ConditionalGeneration|MaskedLM|PreTraining/;

function find(homes: readonly Module[], paths: readonly string[]): Module[] {
  const found: Module[] = [];
  for (const home of homes) {
    for (const path of paths) {
      const module = moduleAt(home, path);
      if (module) found.push(module);
    }
    if (found.length > 0) break;
  }
  return found;
}

function blocksOf({ each }: Repeat, home: Module | undefined): Map<number, Module> {
  const found = each.split('|').map((pattern) => numberedAt(home, pattern));
  return found.find(({ size }) => size > 0) ?? new Map();
}

const isMain = ({ name, shape }: Tensor): boolean =>
  shape.length > 0 && /weight$|gamma$/.test(name);

const mainFirst = (tensors: Tensor[]): Tensor[] =>
  tensors.sort((a, b) => Number(isMain(b)) - Number(isMain(a)) || a.name.length - b.name.length);

/** Of a module that is not there: as its neighbour names it, or else as the flow does. */
function expectedPath(modules: readonly string[], like: readonly Module[], block: string): string {
  if (modules.length === 0) return '';
  const neighbour = find(like, modules)[0]?.path.slice(like[0]!.path.length + 1);
  return [block, neighbour ?? modules[0]].filter(Boolean).join('.');
}

class Match {
  readonly parts: Part[] = [];
  isKnown = true;
  private readonly roles = new Map<string, readonly number[]>();

  /** By the settings, or by a layer that has every part. */
  private isProved: boolean;

  constructor(private readonly settings: Settings) {
    this.isProved = settings.type !== undefined;
  }

  follow(flow: Flow, place: Place): void {
    for (const item of flow) {
      if (typeof item === 'string') this.step(stepOf(item), place);
      else if ('each' in item) this.repeat(item, place);
      else if ('either' in item) this.follow(this.best(item.either, place), place);
      else {
        const holds = item.when(this.settings);
        this.isKnown &&= holds !== undefined;
        this.follow((holds ? item.flow : item.otherwise) ?? [], place);
      }
    }
  }

  /** A module that is there counts for far more than one that is not counts against. */
  private fit(flow: Flow, place: Place): number {
    return flow.reduce((total: number, item) => {
      if (typeof item === 'string') {
        const { modules, isOptional, tiedTo } = stepOf(item);
        if (find(place.like, modules).length > 0) return total + 100;
        return total - Number(modules.length > 0 && !isOptional && !tiedTo);
      }
      if ('each' in item) return total + (blocksOf(item, place.like[0]).size > 0 ? 300 : -1);
      if ('either' in item) return total + this.fit(this.best(item.either, place), place);
      return total + (item.when(this.settings) ? this.fit(item.flow, place) : -10);
    }, 0);
  }

  private best(flows: readonly Flow[], place: Place): Flow {
    const fits = flows.map((flow) => this.fit(flow, place));
    return flows[fits.indexOf(Math.max(...fits))]!;
  }

  private repeat(repeat: Repeat, place: Place): void {
    const [own, like] = [blocksOf(repeat, place.homes[0]), blocksOf(repeat, place.like[0])];
    let [neighbour] = like.values();
    if (!neighbour) {
      this.isKnown = false;
      return;
    }
    const stated = (repeat.count && this.settings[repeat.count]) ?? 0;
    const count = Math.max(Math.max(...like.keys()) + 1, stated > MOST_ABSENT ? 0 : stated);
    const stem = place.block + neighbour.path.slice(place.block ? place.like[0]!.path.length : 0);
    const [outer, entry] = [this.roles.get('in') ?? [], this.roles.get('last')!];
    const ends: number[] = [];
    for (let number = 0; number < count && this.isKnown; number++) {
      const home = own.get(number);
      neighbour = like.get(number) ?? neighbour;
      const first = this.parts.length;
      this.roles.set('in', repeat.beside ? entry : this.roles.get('last')!);
      this.follow(repeat.flow, {
        homes: home ? [home] : [],
        like: [neighbour],
        block: stem.replace(/\d+$/, String(number)),
        layer: place.layer ?? number,
        expert: repeat.beside ? number : undefined,
      });
      ends.push(...this.roles.get('last')!);
      this.isKnown &&= this.parts.length < MOST_PARTS;
      if (home && place.layer === undefined) this.judgeLayer(home, this.parts.slice(first));
    }
    this.roles.set('in', outer);
    if (repeat.beside) this.roles.set(repeat.beside, ends);
  }

  /** Gives up as early as it can, since each family is tried on what may be a vast model. */
  private judgeLayer(block: Module, parts: readonly Part[]): void {
    const placed = new Set<Tensor>();
    for (const { tensors } of parts) for (const tensor of tensors) placed.add(tensor);
    this.isProved ||= !parts.some(({ isMissing }) => isMissing);
    this.isKnown &&=
      (this.isProved || this.parts.length < MOST_PARTS_UNPROVED) &&
      tensorsIn(block).every((tensor) => placed.has(tensor) || !isTrained(tensor));
  }

  private step(step: Step, { homes, like, block, layer, expert }: Place): void {
    const { role, op, modules, extras, tiedTo } = step;
    const reads = op === 'Input' ? [] : (step.inputs ?? ['last']);
    const inputs = NO_PARTS.concat(...reads.map((name) => this.roles.get(name) ?? NO_PARTS));
    const own = find(homes, modules);
    const tensors: Tensor[] = [];
    for (const module of own.concat(find(homes, extras))) tensorsIn(module, tensors);
    if (tensors.length > 1) mainFirst(tensors);
    const hasOwn = tiedTo ? tensors.some(({ shape }) => shape.length > 1) : own.length > 0;
    const { tied, source, className = '' } = this.settings;
    // A bare `LlamaModel` has no head, and one that is tied is not saved.
    const hasNoHead =
      role === 'head' &&
      tensors.length === 0 &&
      source !== 'GGUF' &&
      !PREDICTS_TOKENS.test(className);
    const isAbsent = step.isOptional && find(like, modules).length === 0;
    let ends = inputs;
    if (op !== 'Pass' && !hasNoHead && !isAbsent) {
      // T5's two embeddings are one, whatever is said of its head.
      const isTied = tiedTo !== undefined && !hasOwn && (tied !== false || role !== 'head');
      const shared = isTied ? this.parts[this.roles.get(tiedTo)![0]!]!.tensors.slice(0, 1) : [];
      const part: Part = {
        block,
        layer,
        expert,
        role,
        op,
        module: own[0]?.path ?? expectedPath(modules, like, block),
        tensors: shared.concat(tensors),
        inputs,
        isMissing: modules.length > 0 && !hasOwn && shared.length === 0,
        isTied,
      };
      ends = [this.parts.push(part) - 1];
    }
    this.roles.set(role, ends).set('last', ends);
  }
}

const firstRepeat = (flow: Flow): Repeat =>
  flow.find((item) => typeof item !== 'string' && 'each' in item)!;

/** Whether the family's first stack of layers lies right in this module. */
export const hasLayersOf = (family: Family, root: Module): boolean =>
  blocksOf(firstRepeat(family.flow), root).size > 0;

/**
 * The model at `root` as the family's flow has it. Undefined where a layer holds a weight that the
 * flow has no place for, since its edges would then be a guess.
 */
export function partsOf(family: Family, root: Module, settings: Settings): Part[] | undefined {
  const [marked, sizes] = family.mark ?? [];
  const shape = marked && moduleAt(root, marked)?.tensor?.shape;
  if (sizes && (!shape || shape.slice(-sizes.length).join() !== sizes.join())) return undefined;
  // A head stands beside the body, or further out: `lm_head` beside `model`.
  const homes = [];
  for (let home: Module | undefined = root; home; home = home.parent) homes.push(home);
  const match = new Match(settings);
  match.follow(family.flow, { homes, like: homes, block: '' });
  return match.isKnown ? match.parts : undefined;
}
