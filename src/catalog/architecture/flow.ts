// The notation in which a family's flow is written.
import type { Settings, SizeName } from './settings';

/**
 * One operation, as `role: Op modules (extras) = role < inputs`. All but the first two may be left out.
 * - `modules` are the names that its weights go by, between `|`. A `?` after the role means that
 *   a model may lack it, and then its input passes on.
 * - `(extras)` are weights that it may or may not have.
 * - `= role` names the operation whose weights it shares where it has none of its own.
 * - `inputs` are earlier roles, `in` for what entered the block, or `last` for the line before,
 *   which is also what it reads where none are given.
 */
export type Line = string;

/** Numbered blocks. In `each`, `#` stands for the number. */
export interface Repeat {
  readonly each: string;
  readonly flow: Flow;
  /** The setting that says how many there are, where they have this path alone. */
  readonly count?: SizeName;
  /** They stand side by side, as experts do. The next line reads them all under this role. */
  readonly beside?: string;
}

/** The flow that accounts for the most of the modules that are there. */
export interface Either {
  readonly either: readonly Flow[];
}

/** Where `when` cannot tell, the flow is not known, and none is drawn. */
export interface Condition {
  readonly when: (settings: Settings) => boolean | undefined;
  readonly flow: Flow;
  readonly otherwise?: Flow;
}

export type Flow = readonly (Line | Repeat | Either | Condition)[];

export interface Family {
  /** What a model is called whose names fit, but which has no settings to say more. */
  readonly name: string;
  /** The title of each `model_type` with this flow. A key is a pattern for the whole type. */
  readonly types: Readonly<Record<string, string>>;
  readonly flow: Flow;
  /** A weight and its last sizes, where other models use the same names for another flow. */
  readonly mark?: readonly [name: string, sizes: readonly number[]];
}

export const either = (...flows: Flow[]): Either => ({ either: flows });

export const optional = (...flow: Flow): Either => either([], flow);

export interface Step {
  readonly role: string;
  readonly op: string;
  readonly isOptional: boolean;
  readonly modules: readonly string[];
  readonly extras: readonly string[];
  readonly tiedTo?: string;
  readonly inputs?: readonly string[];
}

const LINE = /^(\w+)(\?)?: (\w+)(?: ([\w.|]+))?(?: \((.+)\))?(?: = (\w+))?(?: <(.*))?$/;
const steps = new Map<Line, Step>();

export function stepOf(line: Line): Step {
  if (!steps.has(line)) {
    const [, role, mark, op, modules, extras, tiedTo, inputs] = LINE.exec(line)!;
    steps.set(line, {
      role: role!,
      op: op!,
      isOptional: mark !== undefined,
      modules: modules?.split('|') ?? [],
      extras: extras?.split('|') ?? [],
      tiedTo,
      inputs: inputs?.split(' ').filter(Boolean),
    });
  }
  return steps.get(line)!;
}
