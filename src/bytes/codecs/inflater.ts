// Reading at any place in deflated data takes a decompressor that can be copied in mid-stream, which
// neither `DecompressionStream` nor the libraries offer.
import { sharedWasm } from '../wasm';
import binary from './assembly/inflate?wasm';
import { damaged, STEP_BYTES, type Decompressor, type Step } from './decompressor';

interface Kernels {
  inflate(state: number, input: number, length: number, room: number): void;
}

/** As `assembly/inflate.ts` lays out its state. */
const FIELDS_BYTES = 10_240;
const STATE_BYTES = FIELDS_BYTES + 32_768;
const [ENDED, DAMAGED] = [1, 2];

const INPUT = STATE_BYTES + STEP_BYTES;
const INPUT_BYTES = 192 * 1024;
const SLACK_BYTES = 1024;

const kernels = sharedWasm<Kernels>(binary, INPUT + INPUT_BYTES + SLACK_BYTES);

export class Inflater implements Decompressor {
  readonly heldBytes = STATE_BYTES;
  private readonly state = new Uint8Array(STATE_BYTES);
  private readonly fields = new Uint32Array(this.state.buffer, 0, 3);

  get isAtEnd(): boolean {
    return this.fields[0] === ENDED;
  }

  step(input: Uint8Array): Step {
    const { exports, bytes, room } = kernels();
    const given = input.subarray(0, INPUT_BYTES);
    bytes.set(this.state, room);
    bytes.set(given, room + INPUT);
    exports.inflate(room, room + INPUT, given.length, STEP_BYTES - SLACK_BYTES);
    this.state.set(bytes.subarray(room, room + FIELDS_BYTES));
    const [status, consumed = 0, produced = 0] = this.fields;
    if (status === DAMAGED) throw damaged();
    const end = room + STATE_BYTES + produced;
    this.state.set(bytes.subarray(room + FIELDS_BYTES + produced, end), FIELDS_BYTES);
    return { consumed, output: bytes.subarray(room + STATE_BYTES, end) };
  }

  copy(): Inflater {
    const copy = new Inflater();
    copy.state.set(this.state);
    return copy;
  }
}
