// From each earlier version of the summary to the next. Users keep these files, so every one must open whole.
import * as v from 'valibot';
import { real, whole } from './schema-parts';

const Version1 = v.looseObject({
  version: v.literal(1),
  runs: v.array(
    v.looseObject({
      checkpoints: v.array(
        v.looseObject({
          lossCurve: v.optional(v.array(v.object({ step: real, loss: real }))),
          tensors: v.array(v.looseObject({ change: v.optional(v.tuple([whole, whole])) })),
        }),
      ),
    }),
  ),
});

const bytesOf = (numbers: readonly number[]): Uint8Array =>
  new Uint8Array(Float64Array.from(numbers).buffer);

/** Each checkpoint of a Trainer had its own copy of the loss curve, and a tensor one picture of a change. */
function fromVersion1({ runs, ...rest }: v.InferOutput<typeof Version1>): object {
  return {
    ...rest,
    version: 2,
    runs: runs.map(({ checkpoints, ...run }) => {
      const logged = checkpoints.flatMap(({ lossCurve = [] }) => lossCurve);
      const points = [...new Map(logged.map(({ step, loss }) => [step, loss]))]
        .filter(([step]) => Number.isFinite(step))
        .sort(([a], [b]) => a - b);
      const curve = {
        name: 'loss',
        kind: 'loss',
        source: 'trainer',
        unit: 'step',
        steps: bytesOf(points.map(([step]) => step)),
        values: bytesOf(points.map(([, loss]) => loss)),
      };
      return {
        ...run,
        series: points.length > 0 ? [curve] : undefined,
        checkpoints: checkpoints.map(({ tensors, ...checkpoint }) => ({
          ...checkpoint,
          tensors: tensors.map((tensor) => ({
            ...tensor,
            changes: tensor.change && [tensor.change],
          })),
        })),
      };
    }),
  };
}

/** A damaged document is passed on as it is, for the schema to refuse. */
export const migrated = (document: unknown): unknown =>
  v.is(Version1, document) ? fromVersion1(document) : document;
