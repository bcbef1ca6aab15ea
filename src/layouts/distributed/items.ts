// In a rank's file, each item is a whole PyTorch zip, or else its tensors follow the others as one safetensors file.
import { Zip } from '../../bytes/archives/zip';
import { partOf } from '../../bytes/buffered';
import { mapConcurrently } from '../../bytes/concurrently';
import type { ByteSource } from '../../bytes/source';
import { hasMagic } from '../../bytes/view';
import type { CheckpointDraft, OpenContext, TensorDraft } from '../../formats/format';
import { groupBy, resolvePath } from '../../formats/paths';
import { open as openSafetensors } from '../../formats/safetensors';
import { loadArchive } from '../../formats/torch/archive';
import { unpack } from '../../formats/torch/draft';
import type { Member } from '../../model/checksums';
import type { Detail } from '../../model/detail';
import { isCancelled, toScopeError } from '../../model/errors';
import type { LayoutContext } from '../layout';
import type { Item } from './metadata';

const READS_AT_ONCE = 8;

interface Loaded extends Pick<CheckpointDraft, 'tensors' | 'unread'> {
  readonly rest?: Detail;
  readonly members?: readonly Member[];
  readonly failure?: string;
  readonly isMissing?: boolean;
  readonly missingBytes?: number;
}

export type LoadedItem = Item & Loaded;

type Table = ReadonlyMap<string, TensorDraft>;

async function tableAt(file: ByteSource, offset: number, context: OpenContext): Promise<Table> {
  const contents = await openSafetensors(partOf(file, offset, file.size - offset), context);
  return new Map(contents?.checkpoints[0]?.tensors.map((tensor) => [tensor.name, tensor]));
}

/** The pickle and the values, where their CRCs were written. The rest only names versions. */
async function membersOf(zip: Zip, item: string): Promise<Member[]> {
  const members: Member[] = [];
  for (const entry of zip.entries.values()) {
    const [, inner] = /\/(data\.pkl|data\/[^/]+)$/.exec(entry.name) ?? [];
    if (inner && entry.crc32 !== 0)
      members.push({
        name: `${item}/${inner}`,
        span: await zip.locate(entry),
        expected: entry.crc32,
      });
  }
  return members;
}

/** `lead` is the path of the metadata. */
export function loadItems(
  items: readonly Item[],
  lead: string,
  layout: LayoutContext,
): Promise<LoadedItem[]> {
  const context: OpenContext = { ...layout, path: lead, sibling: () => undefined };
  const byFile = groupBy(items, ({ file }) => file);
  const sources = new Map(
    [...byFile.keys()].map((file) => [file, layout.source(resolvePath(lead, file))]),
  );
  const tables = new Map<string, Promise<Table>>();

  async function load({ name, file, offset, length, isTransformed }: Item): Promise<Loaded> {
    const failed = (failure: string): Loaded => ({ tensors: [], failure });
    const cut = (missingBytes: number): Loaded => ({
      ...failed(`${file} ends before it does.`),
      missingBytes,
    });
    const source = sources.get(file);
    if (!source)
      return { ...failed(`Part of it is in ${file}, which is missing.`), isMissing: true };
    if (offset + length > source.size) return cut(offset + length - source.size);
    if (isTransformed) return failed('It was saved through an extension, such as compression.');
    try {
      if (hasMagic(await source.read(offset, 9, context.signal), '\0\0\0{', 5)) {
        const key = `${offset} ${file}`;
        if (!tables.has(key)) tables.set(key, tableAt(source, offset, context));
        const tensor = (await tables.get(key)!).get(name);
        if (!tensor) return failed(`${file} does not hold it.`);
        return tensor.values.kind === 'dense' ? { tensors: [tensor] } : cut(1);
      }
      const zip = await Zip.open(partOf(source, offset, length), context.signal);
      const { value, storages } = await loadArchive(zip, context);
      const { tensors, details, unread } = await unpack(new Map([[name, value]]), storages);
      return { tensors, unread, rest: details.get(name), members: await membersOf(zip, name) };
    } catch (error) {
      if (isCancelled(error)) throw error;
      const { kind, message } = toScopeError(error);
      return kind === 'truncated' && tables.has(`${offset} ${file}`)
        ? cut(1)
        : failed(`Its part of ${file} cannot be read. ${message}`);
    }
  }

  // In the order of their bytes, so that one read serves the end of a chunk and the start of the next.
  const inOrder = [...byFile.values()].flatMap((some) => some.sort((a, b) => a.offset - b.offset));
  return mapConcurrently(inOrder, READS_AT_ONCE, async (item) => ({
    ...item,
    ...(await load(item)),
  }));
}
