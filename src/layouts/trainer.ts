// A Hugging Face Trainer's output. Each save repeats the whole log so far, so only the newest is read whole.
import { greatest } from 'd3';
import { mapConcurrently } from '../bytes/concurrently';
import { readTrainerLog, readTrainerState } from '../formats/logs/trainer-state';
import { folderOf, nameOf } from '../formats/paths';
import { isCancelled } from '../model/errors';
import { claimsBy } from './claims';
import type { FolderState, Layout } from './layout';

const STATE = /^trainer_state[^/]*\.json(\.gz|\.zst)?$/i;
const SAVE = /^(tmp-)?checkpoint-\d+$/;
const STATES_AT_ONCE = 6;

export const claim: Layout['claim'] = (paths) =>
  claimsBy(paths, (path) => {
    if (!STATE.test(nameOf(path))) return undefined;
    const folder = folderOf(path);
    return SAVE.test(nameOf(folder)) ? folderOf(folder) : folder;
  });

/** A state that is damaged spoils no other, and is refused when it is opened by itself. */
function passOver(error: unknown): undefined {
  if (isCancelled(error)) throw error;
  return undefined;
}

export const open: Layout['open'] = async ({ files }, context) => {
  const read = await mapConcurrently(
    files,
    STATES_AT_ONCE,
    async (path): Promise<FolderState[]> => {
      await context.progress(0);
      const state = await context
        .unpacked(path)
        .then((source) => readTrainerState(source!, context.signal))
        .catch(passOver);
      return state ? [{ kind: 'state', path, state }] : [];
    },
  );
  const states = read.flat();
  // The output folder's own state is of the last step too, with the closing summary added.
  const newest = greatest(
    states,
    (a, b) =>
      Number(a.state.step ?? 0) - Number(b.state.step ?? 0) || b.path.length - a.path.length,
  );
  if (!newest) return [];
  const log = await context
    .unpacked(newest.path)
    .then((source) => readTrainerLog(source!, context.signal))
    .catch(passOver);
  return states.map((one) => (one === newest ? { ...one, log } : one));
};
