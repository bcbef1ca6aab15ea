// Files open on their most telling view, with something selected, until the user takes over.

import { hasFullVerdict, isEmpty } from '../../engine/snapshot';
import type { Catalog, Checkpoint } from '../../model/checkpoint';
import type { Target } from '../../model/finding';
import type { InputFile } from '../../model/origin';
import { countOf, hasValues, type Tensor } from '../../model/tensor';
import { AGAINST } from '../state/comparison';
import { currentId } from '../state/former-ids';
import { notify } from '../state/notices';
import { readParam, useViewState, writeTexts } from '../state/params';
import { CHECKPOINT, NODE, readSelection, select, TAB, tabFor, TENSOR } from '../state/selection';
import { backend, useSnapshot } from '../state/session';
import { openFromLocation } from '../state/sharing';
import { chooseTab, TABS } from './tabs';

/** A larger tensor would be read in full before the user has asked for anything. */
const QUICK_VALUES = 2 ** 22;

let isOpeningLink = false;

/** The last result that was reached, or else the first weight that makes a picture. */
function tellingTensor({ tensors }: Checkpoint): Tensor | undefined {
  const readable = tensors.filter((tensor) => hasValues(tensor) && countOf(tensor.shape) > 1);
  const quick = readable.filter((tensor) => countOf(tensor.shape) <= QUICK_VALUES);
  const pictures = quick.filter((tensor) => tensor.shape.length >= 2);
  return (
    quick.findLast((tensor) => tensor.role === 'result') ??
    pictures.find((tensor) => tensor.role === 'weight') ??
    pictures[0] ??
    quick[0] ??
    readable[0] ??
    tensors[0]
  );
}

/** Takes away what the link names and the open files lack, and says what that was. */
function dropStale(): string[] {
  const selection = readSelection();
  const id = readParam(CHECKPOINT);
  const tab = readParam(TAB);
  const stale = [
    id !== selection?.checkpoint.id && CHECKPOINT,
    !selection?.track && !selection?.tensor && TENSOR,
    selection?.node === undefined && NODE,
    !TABS.some((candidate) => candidate.id === tab) && TAB,
  ].flatMap((param) => (param && useViewState.getState().texts.has(param.name) ? param.name : []));
  const described = stale.map(
    (name) => `${name} "${useViewState.getState().texts.get(name)?.slice(0, 80)}"`,
  );
  writeTexts(Object.fromEntries(stale.map((name) => [name, null])), { steer: false });
  return described;
}

function migrateIds(catalog: Catalog): void {
  for (const param of [CHECKPOINT, AGAINST]) {
    const id = readParam(param);
    if (id !== null) writeTexts({ [param.name]: currentId(catalog, id) }, { steer: false });
  }
}

function fillGaps(target: Target): void {
  const checkpoint = readSelection()?.checkpoint;
  if (checkpoint) {
    // A selected tensor is fetched, and a large remote file gives only what the user asks for.

    const isUnselected =
      readParam(TENSOR) === null && readParam(NODE) === null && !backend.snapshot.needsConsent;
    select(
      {
        checkpoint: checkpoint.id,
        tensor: isUnselected ? tellingTensor(checkpoint)?.name : undefined,
      },
      { steer: false },
    );
  }
  const tab =
    readParam(TAB) ??
    chooseTab(tabFor(target), readSelection(), useSnapshot.getState().catalog)?.id;
  writeTexts({ [TAB.name]: tab ?? null }, { steer: false });
}

/** With `stays`, it keeps what it chose earlier, as far as that is still there. */
export function settleView({ tellStale = false, stays = false } = {}): void {
  const { catalog, diagnosis } = useSnapshot.getState();
  if (catalog.runs.length === 0 && catalog.recordedDeltas.length === 0) return;
  const target = diagnosis.verdict?.target ?? {};
  if (stays || useViewState.getState().steered) {
    migrateIds(catalog);
    const stale = dropStale();
    if (tellStale && stale.length > 0)
      notify('warning', `The link names what is not in the open files: ${stale.join(', ')}.`);
  } else {
    writeTexts(
      { [TAB.name]: null, [CHECKPOINT.name]: null, [TENSOR.name]: null, [NODE.name]: null },
      { steer: false },
    );
    select({ ...target, evidence: undefined }, { steer: false });
  }
  fillGaps(target);
}

function replacesAll(before: readonly InputFile[], now: readonly InputFile[]): boolean {
  const paths = new Set(before.map((file) => file.path));
  return paths.size > 0 && !now.some((file) => paths.has(file.path));
}

/** Gives the function that stops. */
export function followSession(): () => void {
  return useSnapshot.subscribe((now, before) => {
    const hasLeftCommand = before.command && !now.command;
    if (hasLeftCommand || (now.inputs !== before.inputs && replacesAll(before.inputs, now.inputs)))
      useViewState.setState({ texts: new Map(), steered: false });
    // A provisional verdict keeps changing its mind, so only the final one moves the page.
    const hasConcluded =
      hasFullVerdict(now) && !hasFullVerdict(before) && !useViewState.getState().steered;
    if (now.catalog === before.catalog && !hasConcluded) return;
    const isFirstServed = now.command !== undefined && isEmpty(before);
    const isArrival = now.inputs === before.inputs && !isEmpty(before) && !hasConcluded;
    settleView({ tellStale: isOpeningLink || isFirstServed, stays: isArrival });
  });
}

/** Opens the files that the page's address names. */
export async function openLink(): Promise<void> {
  isOpeningLink = true;
  await openFromLocation().finally(() => (isOpeningLink = false));
}
