import type { ByteSource } from '../bytes/source';
import { parseJson } from '../encodings/json';
import { isDetailMap, type DetailMap } from '../model/detail';
import { checkLimit } from '../model/limits';
import type { OpenContext } from '../formats/format';
import type { Sidecar } from './opened';
import { groupBy } from '../formats/paths';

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

/** An index of shards, by its keys; else only its details. */
export async function readSidecar(source: ByteSource, context: OpenContext): Promise<Sidecar> {
  checkLimit('headerBytes', source.size);
  const details = parseJson(await source.read(0, source.size, context.signal));
  if (!isDetailMap(details)) return { details };
  const weightMap = details.get('weight_map');
  return isDetailMap(weightMap) ? indexOf(details, weightMap, context) : { details };
}
