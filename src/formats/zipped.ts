import { mapConcurrently } from '../bytes/concurrently';
import { joinedOrigin } from '../bytes/joined';
import { Zip } from '../bytes/archives/zip';
import { toScopeError } from '../model/errors';
import { checkLimit } from '../model/limits';
import { hasCheckpointExtension } from './clutter';
import type { Opener } from './format';
import { openArchive, rootWith } from './torch/archive';
import { explainCut } from './torch/cut';

const MEMBERS_AT_ONCE = 8;

/** Tells the formats that are zips apart by their members. Any other zip is a folder. */
export const open: Opener = async (source, context) => {
  const zip = await Zip.open(source, context.signal).catch(async (error: unknown) => {
    throw toScopeError(error).kind === 'truncated'
      ? ((await explainCut(source, context)) ?? error)
      : error;
  });
  const names = [...zip.entries.keys()].filter((name) => !name.startsWith('__MACOSX/'));
  // A folder of checkpoints may have a `data.pkl` of its own.
  if (
    rootWith(zip, 'data.pkl') !== undefined &&
    !names.some((name) => hasCheckpointExtension(name) && !name.includes('/extra/'))
  )
    return openArchive(zip, context);
  if (
    rootWith(zip, 'archive_format') !== undefined ||
    zip.entries.has('serialized_exported_program.json')
  )
    return (await import('./torch/exported')).openExported(zip, context);
  const isFolder = /\.zip$/i.test(context.path) && names.some((name) => name.includes('/'));
  if (!isFolder && names.length > 0 && names.every((name) => name.endsWith('.npy')))
    return (await import('./numpy')).openNpz(zip, context);
  if (zip.entries.has('model.weights.h5')) return (await import('./keras')).openKeras(zip, context);
  checkLimit('files', names.length);
  const members = await mapConcurrently(
    [...zip.entries.values()],
    MEMBERS_AT_ONCE,
    async (entry) => ({
      path: entry.name,
      origin: { ...joinedOrigin([await zip.locate(entry)]), crc32: entry.crc32 },
    }),
  );
  return { format: 'zip', checkpoints: [], members };
};
