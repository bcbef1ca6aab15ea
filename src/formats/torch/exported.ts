// A `.pt2` archive, in its layouts before PyTorch 2.8, of 2.8, and since.
import { Zip } from '../../bytes/archives/zip';
import { parseJson } from '../../encodings/json';
import type { Unread } from '../../model/checkpoint';
import { fieldAt, isDetailMap, textAt, type Detail } from '../../model/detail';
import { ScopeError } from '../../model/errors';
import type { CheckpointDraft, Contents, OpenContext, TensorDraft } from '../format';
import { checkedShape } from '../stored';
import { loadArchive, rootWith, storagesIn } from './archive';
import { describeAll } from './describe';
import { unpack } from './draft';
import { dtypeIn, exportedGraph, placeholdersOf, sizesAt } from './exported-graph';

const FLAT_PROGRAM = 'serialized_exported_program.json';

class Exported {
  private unread: Unread[] = [];

  constructor(
    private readonly zip: Zip,
    private readonly root: string,
    private readonly context: OpenContext,
  ) {}

  async json(name: string): Promise<Detail | undefined> {
    const bytes = await this.zip.read(this.root + name);
    return bytes && parseJson(bytes);
  }

  /** The tensors of a member that is a PyTorch zip itself, under `key` if one is given. */
  async pickled(name: string, key = ''): Promise<TensorDraft[]> {
    const entry = this.zip.entries.get(this.root + name);
    if (!entry?.size) return [];
    const inner = await Zip.open(await this.zip.member(entry), this.context.signal);
    const { value, storages } = await loadArchive(inner, this.context);
    const { tensors, unread } = await unpack(new Map([[key, value]]), storages);
    this.unread = this.unread.concat(unread);
    return [...tensors];
  }

  /** What the members read since the last call hold beside their tensors. */
  takeUnread(): Unread[] {
    return this.unread.splice(0);
  }

  async payload(model: string, kind: 'weights' | 'constants'): Promise<TensorDraft[]> {
    const folder = `data/${kind}`;
    const config = fieldAt(await this.json(`${folder}/${model}_${kind}_config.json`), 'config');
    if (!isDetailMap(config)) return this.pickled(`${folder}/${model}.pt`);
    const entries = [...config].filter(([name, entry]) => {
      const isTensor = /^(weight|tensor)_/.test(textAt(entry, 'path_name'));
      if (!isTensor) this.unread.push({ name, what: 'an object of a custom class' });
      return isTensor;
    });
    const raw = entries.flatMap(([name, entry]) => {
      if (fieldAt(entry, 'use_pickle')) return [];
      const meta = fieldAt(entry, 'tensor_meta');
      return {
        name,
        dtype: dtypeIn(meta),
        shape: checkedShape(sizesAt(meta, 'sizes'), name),
        storage: textAt(entry, 'path_name'),
        offset: Number(fieldAt(meta, 'storage_offset', 'as_int')),
        strides: [...sizesAt(meta, 'strides')],
      };
    });
    const tensors = await describeAll(
      raw,
      await storagesIn(this.zip, this.root, folder, this.context.signal),
    );
    for (const [name, entry] of entries)
      if (fieldAt(entry, 'use_pickle'))
        tensors.push(...(await this.pickled(`${folder}/${textAt(entry, 'path_name')}`, name)));
    return tensors;
  }
}

function draftOf(
  program: Detail | undefined,
  tensors: TensorDraft[],
  unread: Unread[],
): CheckpointDraft {
  const module = fieldAt(program, 'graph_module');
  const placeholders = placeholdersOf(fieldAt(module, 'signature'));
  const stored = new Set(tensors.map(({ name }) => name));
  const { graph } = exportedGraph(fieldAt(module, 'graph'), placeholders, stored);
  const places = new Map([...placeholders.values()].map((name, place) => [name, place]));
  const placeOf = ({ name }: TensorDraft): number => places.get(name) ?? places.size;
  const details = new Map(isDetailMap(program) ? program : []);
  details.delete('graph_module');
  return { tensors: tensors.sort((a, b) => placeOf(a) - placeOf(b)), graph, details, unread };
}

export async function openExported(zip: Zip, context: OpenContext): Promise<Contents> {
  const root = rootWith(zip, 'archive_format') ?? '';
  const archive = new Exported(zip, root, context);
  const checkpoints: CheckpointDraft[] = [];
  if (zip.entries.has(FLAT_PROGRAM)) {
    const tensors = [
      ...(await archive.pickled('serialized_state_dict.pt')),
      ...(await archive.pickled('serialized_constants.pt')),
    ];
    checkpoints.push(draftOf(await archive.json(FLAT_PROGRAM), tensors, archive.takeUnread()));
  }
  const models = [...zip.entries.keys()].flatMap(
    (name) => /^models\/([^/]+)\.json$/.exec(name.slice(root.length))?.[1] ?? [],
  );
  for (const model of models) {
    const tensors = [
      ...(await archive.payload(model, 'weights')),
      ...(await archive.payload(model, 'constants')),
    ];
    const draft = draftOf(
      await archive.json(`models/${model}.json`),
      tensors,
      archive.takeUnread(),
    );
    checkpoints.push(models.length > 1 ? { ...draft, label: model } : draft);
  }
  if (checkpoints.length === 0) {
    throw new ScopeError(
      'unsupported',
      'It is a .pt2 archive of compiled code alone, which is not read. Save the program with torch.export.save.',
    );
  }
  return { format: 'torch.export', checkpoints };
}
