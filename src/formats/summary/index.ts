import * as v from 'valibot';
import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { Opener } from '../format';
import { migrated } from './migrate';
import { damaged, unpack } from './packing';
import { restore } from './restore';
import { summary, VERSION } from './schema';

export const open: Opener = async (source, { signal }) => {
  checkLimit('summaryBytes', source.size);
  const document = unpack(await source.read(0, source.size, signal));
  if (v.is(v.object({ version: v.pipe(v.number(), v.gtValue(VERSION)) }), document)) {
    const message = `This summary has version ${document.version}, from a newer ckptscope. Open it with that.`;
    throw new ScopeError('unsupported', message);
  }
  const parsed = v.safeParse(summary, migrated(document), { abortEarly: true });
  if (!parsed.success)
    throw damaged(`${v.getDotPath(parsed.issues[0]) ?? 'its root'} is not what the format says`);
  const address = source.origin.kind === 'url' ? source.origin.url : undefined;
  return { format: 'summary', checkpoints: [], restored: restore(parsed.output, address) };
};
