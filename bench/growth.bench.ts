// Below the limits, cost grows in step with the input. Each format is written with a usual number of
// small tensors or nodes, and with ten times as many, since a header is where growth could be worse
// than linear. Opening, assembling, the scan and the findings run on one thread of Node, after one
// round to warm it. Time is the processor's, the median of three; memory is what stays while it is open.
import { zipSync } from 'fflate';
import { pack } from 'msgpackr';
import { formatBytes } from '../src/model/wording';
import { field, joined, npy, onnx } from '../test/fuzz/bombs';
import { guardedOpener } from '../test/fuzz/opener';
import { tarOf } from '../test/support/archives';
import { bytesOf, WRITERS, type Vector } from '../test/support/writers';
import { seconds, type Benchmark } from './harness';

const TINY = 50;
const USUAL = 2000;
const VALUES = 64;
const RUNS = 3;
const CAPS = { heapMiB: 2048, growthMiB: 4096, seconds: 600 };

const vectors = (count: number): Vector[] =>
  Array.from({ length: count }, (_, at) => ({
    name: `layers.${at >> 3}.block.${at & 7}.weight`,
    count: VALUES,
    head: Array.from({ length: VALUES }, (_, index) => Math.fround(Math.sin(at + index))),
  }));

const stored = ({ head }: Vector) => Buffer.from(Float32Array.from(head!).buffer);
const byName = <Value>(all: Vector[], valueOf: (vector: Vector) => Value, suffix = '') =>
  Object.fromEntries(all.map((vector) => [vector.name + suffix, valueOf(vector)]));
const NPY_HEADER = npy(`{'descr': '<f4', 'fortran_order': False, 'shape': (${VALUES},)}`);

const onnxChain = (all: Vector[]) =>
  onnx(
    Buffer.concat(
      all.flatMap((vector, at) => [
        field(
          1,
          field(1, `v${at}`),
          field(1, vector.name),
          field(2, `v${at + 1}`),
          field(4, 'Mul'),
        ),
        field(5, Uint8Array.of(8, VALUES, 16, 1), field(8, vector.name), field(9, stored(vector))),
      ]),
    ),
  );

const debugText = (all: Vector[]) =>
  `Checkpoint { weights: {${all.map(({ name, head }) => `"${name}": [${head!.join(', ')}]`).join(', ')}} }`;

/** Fifty tensors in each checkpoint. */
const run = (all: Vector[]) =>
  Object.fromEntries(
    Array.from({ length: all.length / 50 }, (_, step) => [
      `run/step_${step}.safetensors`,
      bytesOf(
        WRITERS.safetensors(all.slice(0, 50).map((vector) => ({ ...vector, head: [step, 1] }))),
      ),
    ]),
  );

const FORMATS: Record<string, (all: Vector[]) => Uint8Array> = {
  safetensors: (all) => bytesOf(WRITERS.safetensors(all)),
  PyTorch: (all) => bytesOf(WRITERS.pt(all)),
  GGUF: (all) => bytesOf(WRITERS.gguf(all)),
  npz: (all) =>
    zipSync(
      byName(all, (vector) => joined(NPY_HEADER, stored(vector)), '.npy'),
      { level: 0 },
    ),
  ONNX: onnxChain,
  JSON: (all) => Buffer.from(JSON.stringify(byName(all, ({ head }) => head))),
  MessagePack: (all) => pack(byName(all, ({ head }) => head)),
  'Debug text': (all) => Buffer.from(debugText(all)),
  'A tar of a run': (all) => tarOf(run(all)),
};

const median = (figures: number[]) => figures.sort((a, b) => a - b)[figures.length >> 1]!;

const growth: Benchmark = async function* () {
  const opener = await guardedOpener();
  async function costsOf(write: (all: Vector[]) => Uint8Array) {
    const files = new Map([TINY, USUAL, 10 * USUAL].map((count) => [count, write(vectors(count))]));
    // The last file that was open may linger, so a tiny one comes before each.
    const round = [TINY, USUAL, TINY, 10 * USUAL];
    const counts = Array.from({ length: 1 + RUNS }, () => round).flat();
    const sets = counts.map((count) => ({ model: files.get(count)! }));
    const outcomes = await opener.open(sets, CAPS);
    const spoiled = outcomes.find(
      ({ tensors, messages }, at) => tensors !== counts[at] || messages.length > 0,
    );
    if (spoiled) throw new Error(`It did not open whole: ${JSON.stringify(spoiled)}`);
    return [USUAL, 10 * USUAL].map((count) => {
      const runs = outcomes.filter(({ tensors }) => tensors === count).slice(1);
      return {
        ms: 1000 * median(runs.map((opened) => opened.seconds)),
        bytes: median(runs.map((opened) => opened.heldBytes)),
      };
    });
  }
  try {
    for (const [format, write] of Object.entries(FORMATS)) {
      const [usual, large] = await costsOf(write);
      const target = { unit: '×', atMost: 15 };
      yield {
        name: `${format}, time for ten times the tensors`,
        detail: `${seconds(large.ms)} against ${seconds(usual.ms)}`,
        value: large.ms / usual.ms,
        ...target,
      };
      yield {
        name: `${format}, memory for ten times the tensors`,
        detail: `${formatBytes(large.bytes)} against ${formatBytes(usual.bytes)}`,
        value: large.bytes / usual.bytes,
        ...target,
      };
    }
  } finally {
    opener.close();
  }
};

export default growth;
