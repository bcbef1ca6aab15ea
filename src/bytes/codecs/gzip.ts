import { ScopeError } from '../../model/errors';
import { hasMagic, viewOf } from '../view';
import { crc32 } from './crc32';
import { damaged, type Decompressor, type Step } from './decompressor';
import { Inflater } from './inflater';

const [HAS_CRC, HAS_EXTRA, HAS_NAME, HAS_COMMENT] = [2, 4, 8, 16];
const TRAILER_BYTES = 8;

const skip = (consumed: number): Step => ({ consumed, output: new Uint8Array() });

/** 0 where the input ends within the header. */
function headerLength(input: Uint8Array): number {
  if (!hasMagic(input, '\x1f\x8b\x08'.slice(0, input.length))) throw damaged();
  const flags = input[3] ?? 0;
  let end = 10;
  if (flags & HAS_EXTRA) end += 2 + (input[10] ?? 0) + 256 * (input[11] ?? 0);
  for (const flag of [HAS_NAME, HAS_COMMENT]) {
    if (flags & flag) end = input.indexOf(0, end) + 1 || Infinity;
  }
  if (flags & HAS_CRC) end += 2;
  return end <= input.length ? end : 0;
}

/** One member or several, and after them any zeros: BSD tar pads what it pipes out. */
export class Gunzipper implements Decompressor {
  isAtEnd = false;
  private member?: Inflater;
  private crc = 0;
  private size = 0;

  get heldBytes(): number {
    return this.member?.heldBytes ?? 0;
  }

  step(input: Uint8Array): Step {
    if (!this.member) return this.beginMember(input);
    if (this.member.isAtEnd) return this.endMember(input);
    const step = this.member.step(input);
    this.crc = crc32(step.output, this.crc);
    this.size += step.output.length;
    return step;
  }

  copy(): Gunzipper {
    return Object.assign(new Gunzipper(), this, { member: this.member?.copy() });
  }

  private beginMember(input: Uint8Array): Step {
    if (this.isAtEnd && !input[0]) {
      const zeros = input.findIndex((byte) => byte !== 0);
      return skip(zeros < 0 ? input.length : zeros);
    }
    const length = headerLength(input);
    this.isAtEnd = false;
    if (length > 0) [this.member, this.crc, this.size] = [new Inflater(), 0, 0];
    return skip(length);
  }

  private endMember(input: Uint8Array): Step {
    if (input.length < TRAILER_BYTES) return skip(0);
    const trailer = viewOf(input);
    if (
      trailer.getUint32(0, true) !== this.crc ||
      trailer.getUint32(4, true) !== this.size % 2 ** 32
    ) {
      throw new ScopeError(
        'malformed',
        'Its gzip checksum is wrong, so it is damaged. Get it again.',
      );
    }
    [this.member, this.isAtEnd] = [undefined, true];
    return skip(TRAILER_BYTES);
  }
}
