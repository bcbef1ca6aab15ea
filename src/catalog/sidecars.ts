import type { ByteSource } from '../bytes/source';
import { parseJson } from '../encodings/json';
import type { LossPoint } from '../model/checkpoint';
import { isDetailList, isDetailMap, type Detail, type DetailMap } from '../model/detail';
import { checkLimit } from '../model/limits';
import type { OpenContext } from '../formats/format';
import type { Sidecar } from './opened';
import { groupBy } from '../formats/paths';
import { numberIn } from '../formats/progress';

function indexOf(details: DetailMap, weightMap: DetailMap, context: OpenContext): Sidecar {
  checkLimit('tensors', weightMap.size);
  const shards = new Map<string, string[]>();
  for (const [file, names] of groupBy(weightMap.keys(), (name) => weightMap.get(name))) {
    if (typeof file !== 'string') continue;
    shards.set(file, names);
    context.sibling(file);
  }
  return { details: new Map([...details].filter(([key]) => key !== 'weight_map')), shards };
}

function trainerStateOf(details: DetailMap, history: readonly Detail[]): Sidecar {
  const lossCurve = history.filter(isDetailMap).flatMap((entry): LossPoint[] => {
    const [step, loss] = [numberIn(entry.get('step')), numberIn(entry.get('loss'))];
    return step === undefined || loss === undefined
      ? []
      : [{ step: Number(step), loss: Number(loss) }];
  });
  return {
    details,
    step: numberIn(details.get('global_step')),
    loss: lossCurve.at(-1)?.loss,
    lossCurve,
  };
}

/** An index of shards or a Trainer's state, by its keys; else only its details. */
export async function readSidecar(source: ByteSource, context: OpenContext): Promise<Sidecar> {
  checkLimit('headerBytes', source.size);
  const details = parseJson(await source.read(0, source.size, context.signal));
  if (!isDetailMap(details)) return { details };
  const [weightMap, history] = [details.get('weight_map'), details.get('log_history')];
  if (isDetailMap(weightMap)) return indexOf(details, weightMap, context);
  return isDetailList(history) ? trainerStateOf(details, history) : { details };
}
