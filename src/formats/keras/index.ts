// Keras's `.keras`, `.weights.h5` and legacy `.h5`, and any other HDF5 file as its datasets.
import type { Zip } from '../../bytes/archives/zip';
import { buffered } from '../../bytes/buffered';
import type { ByteSource } from '../../bytes/source';
import { readHdf5, type Dataset, type Hdf5Object } from '../../encodings/hdf5';
import { parseJson } from '../../encodings/json';
import type { Problem } from '../../model/checkpoint';
import type { Detail, DetailMap } from '../../model/detail';
import { isDType } from '../../model/dtypes';
import { checkLimit } from '../../model/limits';
import { countOf, denseValues, type Values } from '../../model/tensor';
import { plural } from '../../model/wording';
import type { CheckpointDraft, Contents, OpenContext, Opener, TensorDraft } from '../format';
import { nameOf } from '../paths';
import { checkedShape, cutOff, isCutOff, unknownType, unreadable } from '../stored';
import { datasetsIn, namedVariables, namesOf, numberedVariables, type Variable } from './variables';

export const WEIGHTS_MEMBER = 'model.weights.h5';

function valuesOf({ shape, place, valueBytes, bigEndian }: Dataset, dtype: string): Values {
  if (typeof place === 'string') return unreadable(`HDF5 keeps it ${place}, which is not read.`);
  if (place.offset + valueBytes * countOf(shape) > place.origin.size) return cutOff();
  if (!isDType(dtype)) return unknownType(dtype);
  return { ...denseValues(dtype, shape, place), ...(bigEndian && { bigEndian }) };
}

function describe(name: string, { object, role }: Variable, isKeras: boolean): TensorDraft[] {
  const { dataset, attributes } = object;
  if (!dataset) return [];
  // HDF5 has no bfloat16, so Keras stores opaque pairs of bytes. A legacy file does not say what they are.
  const isSaid = attributes.get('dtype') === 'bfloat16' || (isKeras && dataset.dtype === 'opaque');
  const isBf16 = isSaid && dataset.valueBytes === 2;
  const dtype = isBf16 ? 'bf16' : dataset.dtype;
  const shape = checkedShape(dataset.shape, name);
  return [{ name, dtype, shape, role, values: valuesOf(dataset, dtype) }];
}

export function draftOf(
  variables: readonly Variable[],
  details: DetailMap,
  isKeras = true,
): CheckpointDraft {
  const names = namesOf(variables);
  const unread = variables.flatMap(({ object: { lost } }, at) => {
    const what = lost === 'cut' ? 'cut off with its description' : 'a link to something elsewhere';
    return lost ? [{ name: names[at] ?? '', what }] : [];
  });
  const tensors = variables.flatMap((variable, at) => describe(names[at] ?? '', variable, isKeras));
  return { tensors, details, unread };
}

/** Its cut tensors cannot all be named, since their descriptions may be cut off too. */
export function cutProblems(
  file: string,
  missingBytes: number,
  cut: readonly TensorDraft[],
): Problem[] {
  if (missingBytes === 0) return [];
  const message = `${file} is truncated: it is ${plural(missingBytes, 'byte')} short, and tensors that are described after the cut are not listed. Download or save it again.`;
  return cut.length > 0
    ? cut.map(({ name }) => ({ kind: 'truncated', message, tensor: name }))
    : [{ kind: 'truncated', message }];
}

/** A legacy file keeps its configs as JSON within strings. */
const detailsOf = ({ attributes }: Hdf5Object): Map<string, Detail> =>
  new Map(
    [...attributes].map(([key, value]) => [
      key,
      /^(model|training)_config$/.test(key) && typeof value === 'string'
        ? parseJson(new TextEncoder().encode(value))
        : value,
    ]),
  );

const holdsVars = ({ members }: Hdf5Object): boolean =>
  members.get('vars')?.dataset === undefined &&
  (members.has('vars') || [...members.values()].some(holdsVars));

async function openWeights(
  source: ByteSource,
  context: OpenContext,
  beside: DetailMap,
): Promise<Contents> {
  const { root, missingBytes } = await readHdf5(source, context);
  const details = new Map([...beside, ...detailsOf(root)]);
  const isLegacy =
    root.members.has('model_weights') ||
    [...details.keys()].some((key) => key.startsWith('layer_names'));
  const isKeras = isLegacy || holdsVars(root) || context.path.endsWith('.weights.h5');
  const config = details.get(isLegacy ? 'model_config' : 'config.json');
  const variables = isKeras
    ? (isLegacy ? namedVariables : numberedVariables)(root, config)
    : datasetsIn(root);
  const draft = draftOf(variables, details, isKeras);
  const problems = cutProblems(nameOf(context.path), missingBytes, draft.tensors.filter(isCutOff));
  return {
    format: isLegacy ? 'Keras (legacy)' : isKeras ? 'Keras' : 'HDF5',
    checkpoints: [{ ...draft, problems, isInModelOrder: isLegacy || config !== undefined }],
    // Such a file beside checkpoints is most often their data.
    generic: !isKeras && missingBytes === 0,
  };
}

export const open: Opener = async (source, context) => {
  // An unzipped `.keras` is a folder of the same three files.
  const config = nameOf(context.path) === WEIGHTS_MEMBER && context.sibling('config.json');
  const beside = new Map<string, Detail>();
  if (config) {
    checkLimit('headerBytes', config.size);
    beside.set('config.json', parseJson(await config.read(0, config.size, context.signal)));
  }
  return openWeights(source, context, beside);
};

export async function openKeras(zip: Zip, context: OpenContext): Promise<Contents | null> {
  const entry = zip.entries.get(WEIGHTS_MEMBER);
  const beside = new Map<string, Detail>();
  for (const name of ['metadata.json', 'config.json']) {
    const bytes = await zip.read(name);
    if (bytes) beside.set(name, parseJson(bytes));
  }
  return entry ? openWeights(buffered(await zip.member(entry)), context, beside) : null;
}
