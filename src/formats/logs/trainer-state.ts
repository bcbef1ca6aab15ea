// A Hugging Face Trainer's `trainer_state.json`, whose `log_history` repeats that of every earlier save.
import type { ByteSource } from '../../bytes/source';
import { textOf } from '../../bytes/view';
import { parseJson } from '../../encodings/json';
import { isDetailList, isDetailMap, type DetailMap } from '../../model/detail';
import { checkLimit } from '../../model/limits';
import type { Exact } from '../../model/measurements';
import { numberIn } from '../progress';
import { readJsonRows } from './json-lines';
import type { Log } from './log';

const END_BYTES = 2 ** 14;
const OPENING = '\n  "log_history": [';

export interface TrainerState {
  /** All but the history. */
  readonly details: DetailMap;
  readonly step?: Exact;
  readonly loss?: number;
}

function stateOf(json: Uint8Array): TrainerState | undefined {
  const all = parseJson(json);
  const history = isDetailMap(all) ? all.get('log_history') : undefined;
  if (!isDetailMap(all) || !isDetailList(history)) return undefined;
  const last = history.filter(isDetailMap).findLast((entry) => entry.has('loss'));
  const loss = numberIn(last?.get('loss'));
  return {
    details: new Map([...all].filter(([key]) => key !== 'log_history')),
    step: numberIn(all.get('global_step')),
    loss: loss === undefined ? undefined : Number(loss),
  };
}

/** From the two ends of the file, where it is indented as the Trainer does it. */
async function stateAtEnds(
  source: ByteSource,
  signal: AbortSignal,
): Promise<TrainerState | undefined> {
  const head = textOf(await source.read(0, END_BYTES, signal));
  const tail = textOf(await source.read(source.size - END_BYTES, END_BYTES, signal));
  const [opening, entry] = [head.indexOf(OPENING), tail.search(/\n {4}\{\r?\n/)];
  if (opening < 0 || entry < 0 || tail.lastIndexOf('\n  ]', entry) >= 0) return undefined;
  const json = head.slice(0, opening + OPENING.length) + tail.slice(entry);
  try {
    const state = stateOf(new TextEncoder().encode(json));
    return state?.loss === undefined ? undefined : state;
  } catch {
    // Read whole, its error names the right line.
    return undefined;
  }
}

export async function readTrainerState(
  source: ByteSource,
  signal: AbortSignal,
): Promise<TrainerState | undefined> {
  checkLimit('headerBytes', source.size);
  const atEnds = source.size > 2 * END_BYTES ? await stateAtEnds(source, signal) : undefined;
  return atEnds ?? stateOf(await source.read(0, source.size, signal));
}

export const readTrainerLog = async (source: ByteSource, signal: AbortSignal): Promise<Log> => ({
  ...(await readJsonRows(source, signal, 'log_history')),
  source: 'trainer',
});
