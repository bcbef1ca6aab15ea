import { DTYPES } from '../../model/dtypes';
import type { Exact } from '../../model/measurements';
import type { Link, Reading } from './batch';
import { addMoments, noMoments, type Moments } from './moments';
import { addMovement, noMovement, type Movement } from './movement';
import { HEAD_VALUES, headOf, momentsOf, movementOf, type Sample } from './samples';

/** A part on its way through a run: its values at the last checkpoint, held for the next. */
export interface Trail {
  readonly part: number;
  readonly count: number;
  readonly links: readonly Link[];
  held?: Sample;
}

/** Measures one link as its values arrive, and puts them in the place of the link before. */
export class Visit {
  readonly link: Link;
  head?: Exact[];
  private readonly moments?: Moments;
  private readonly movement?: Movement;
  private kept?: Sample;
  private position = 0;

  constructor(
    readonly trail: Trail,
    private readonly index: number,
    private readonly allocate: (length: number) => Uint8Array,
  ) {
    this.link = trail.links[index]!;
    if (this.link.measured) this.moments = noMoments();
    if (this.link.head === true) this.head = [];
    if (trail.held || (trail.count === 0 && index > 0)) this.movement = noMovement();
  }

  take(sample: Sample): void {
    const { held, count, links } = this.trail;
    const { dtype, bytes } = sample;
    const width = DTYPES[dtype].blockBytes;
    const [from, to] = [this.position, this.position + bytes.length / width];
    this.position = to;
    if (this.moments) addMoments(this.moments, momentsOf(sample));
    if (this.link.head === true && from < HEAD_VALUES) {
      this.head?.push(...headOf(sample).slice(0, HEAD_VALUES - from));
    }
    const heldWidth = held ? DTYPES[held.dtype].blockBytes : 0;
    if (held && this.movement) {
      const before = held.bytes.subarray(from * heldWidth, to * heldWidth);
      addMovement(this.movement, movementOf({ dtype: held.dtype, bytes: before }, sample));
    }
    if (this.index === links.length - 1) return;
    // Values no wider than those held overwrite only what has been compared.
    this.kept ??= {
      dtype,
      bytes: held && width <= heldWidth ? held.bytes : this.allocate(count * width),
    };
    this.kept.bytes.set(bytes, from * width);
  }

  finish(): Reading {
    const { trail, index, moments, movement, head } = this;
    trail.held = this.kept;
    return { part: trail.part, link: index, moments, movement, head };
  }

  fail(failure: string): Reading {
    this.trail.held = undefined;
    return { part: this.trail.part, link: this.index, failure };
  }
}
