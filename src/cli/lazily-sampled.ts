import type { Statistics } from '../model/measurements';

/** Statistics from a file. The sample is most of their bytes and is seldom wanted, so it is read on demand. */
export class LazilySampled implements Statistics {
  /** An own property, so that a copy has it too. */
  static readonly #sample: PropertyDescriptor = {
    enumerable: true,
    get(this: LazilySampled): Float32Array | undefined {
      return this.#read().sample?.slice();
    },
  };

  readonly nan: Statistics['nan'];
  readonly posInf: Statistics['posInf'];
  readonly negInf: Statistics['negInf'];
  readonly zeros: Statistics['zeros'];
  readonly min: Statistics['min'];
  readonly max: Statistics['max'];
  readonly mean: Statistics['mean'];
  readonly std: Statistics['std'];
  readonly l2: Statistics['l2'];
  readonly head: Statistics['head'];
  readonly typical: Statistics['typical'];
  readonly #read: () => Statistics;

  constructor(read: () => Statistics) {
    const figures = read();
    this.nan = figures.nan;
    this.posInf = figures.posInf;
    this.negInf = figures.negInf;
    this.zeros = figures.zeros;
    this.min = figures.min;
    this.max = figures.max;
    this.mean = figures.mean;
    this.std = figures.std;
    this.l2 = figures.l2;
    this.head = figures.head;
    this.typical = figures.typical;
    this.#read = read;
    Object.defineProperty(this, 'sample', LazilySampled.#sample);
  }
}
