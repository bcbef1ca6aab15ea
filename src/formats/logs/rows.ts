// Rows of named fields, as CSV, JSON Lines and a Trainer's history hold them, into curves.
import { plural } from '../../model/wording';
import { epochKeyAmong, pointKeysAmong, splitKeyAmong, stepKeyAmong } from './columns';
import { Curves, type Curve, type Log } from './log';

/** A number, a text, or nothing where the field is empty. */
export type Field = number | string | undefined;

/** The place of each field with a meaning of its own, or −1. */
function placesIn(keys: readonly string[]): Record<Meaning, number> {
  const point = pointKeysAmong(keys);
  const placeOf = (key: string | undefined): number => (key ? keys.indexOf(key) : -1);
  return {
    step: placeOf(stepKeyAmong(keys)),
    epoch: placeOf(epochKeyAmong(keys)),
    split: placeOf(splitKeyAmong(keys)),
    name: placeOf(point.name),
    value: placeOf(point.value),
  };
}
type Meaning = 'step' | 'epoch' | 'split' | 'name' | 'value';

const countIn = (field: Field): number => (typeof field === 'number' ? field : NaN);

const MOST_KEY_SETS = 1000;
/** What loggers write where there is no value. */
const BLANK = /^(|none|null|nil|n\/?a|<na>|-+|–|—)$/i;
const LONGEST_QUOTE = 24;

/** The numbers of a column, and its other cells with the first of them. */
interface Tally {
  numbers: number;
  texts: number;
  text?: string;
}

export class Rows {
  private readonly curves = new Curves();
  private readonly steps: number[] = [];
  private readonly epochs: number[] = [];
  private readonly known = new Map<string, Record<Meaning, number>>();
  private readonly tallies = new Map<string, Tally>();
  private damagedRows = 0;
  private keys: readonly string[] = [];
  private places = placesIn([]);

  /** `ownName` is for a log whose one curve is only called "value". */
  constructor(private readonly ownName = 'value') {}

  add(keys: readonly string[], fields: readonly Field[]): void {
    const places = this.placesOf(keys);
    const row = this.steps.push(countIn(fields[places.step])) - 1;
    this.epochs.push(countIn(fields[places.epoch]));
    const [split, name] = [fields[places.split], fields[places.name]];
    // Without it, a validation loss would replace the training loss of its step.
    const prefix = typeof split === 'string' && !/^train/i.test(split) ? `${split}/` : '';
    const axis = places.step < 0 ? places.epoch : places.step;
    fields.forEach((value, at) => {
      const key = at === places.value ? String(name ?? this.ownName) : keys[at];
      if (key && value !== undefined) this.tally(key, value);
      if (typeof value === 'number' && key && at !== axis)
        this.curves.add(at === places.epoch ? key : prefix + key, row, value);
    });
  }

  /** Counts a row that could not be read. */
  skip(): void {
    this.damagedRows++;
  }

  finish(): Log {
    const lost = [...this.tallies]
      .filter(
        ([key, { numbers, texts, text = '' }]) =>
          texts > 0 && (numbers >= texts || (/loss$/i.test(key) && /^\W?\d/.test(text))),
      )
      .map(
        ([key, { texts, text }]) =>
          `${plural(texts, 'cell')} of ${key} with no number, such as “${text}”`,
      );
    if (this.damagedRows > 0) lost.unshift(plural(this.damagedRows, 'damaged row'));
    return {
      source: 'log',
      curves: this.placed(),
      damage: lost.slice(0, 2).join(', and ') || undefined,
    };
  }

  private tally(key: string, field: number | string): void {
    let tally = this.tallies.get(key);
    if (!tally) this.tallies.set(key, (tally = { numbers: 0, texts: 0 }));
    if (typeof field === 'number') tally.numbers++;
    else if (!BLANK.test(field)) {
      tally.texts++;
      tally.text ??= field.slice(0, LONGEST_QUOTE);
    }
  }

  private placed(): Curve[] {
    const { steps, epochs, curves } = this;
    if (!steps.some(Number.isFinite)) return curves.finish('epoch', (row) => epochs[row]!);
    if (this.stepsBeginAnew()) {
      const length = steps.reduce((most, step) => (step > most ? step : most), 0) + 1;
      return curves.finish('epoch', (row) => epochs[row]! + (steps[row]! || 0) / length);
    }
    // A row without a step, such as an epoch's summary, stands at the last step before it.
    for (let row = 1; row < steps.length; row++)
      if (Number.isNaN(steps[row]) && !Number.isNaN(epochs[row])) steps[row] = steps[row - 1]!;
    return curves.finish('step', (row) => steps[row]!);
  }

  /** Whether steps count within an epoch. After a restart they fall too, but the epoch does not rise. */
  private stepsBeginAnew(): boolean {
    let [step, epoch, falls, rises] = [NaN, NaN, 0, 0];
    this.steps.forEach((next, row) => {
      if (Number.isNaN(next + this.epochs[row]!)) return;
      if (this.epochs[row]! > epoch) {
        if (next > step) rises++;
        else if (next < step) falls++;
      }
      [step, epoch] = [next, this.epochs[row]!];
    });
    return falls > rises;
  }

  private placesOf(keys: readonly string[]): Record<Meaning, number> {
    if (keys.length === this.keys.length && keys.every((key, at) => key === this.keys[at]))
      return this.places;
    if (this.known.size > MOST_KEY_SETS) this.known.clear();
    const id = keys.join('\0');
    this.keys = keys;
    this.places = this.known.get(id) ?? placesIn(keys);
    this.known.set(id, this.places);
    return this.places;
  }
}
