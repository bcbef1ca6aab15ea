// What one input is put through.
import { portraitsOf } from '../../src/measure/tiles/portrait';
import { reportJson } from '../../src/exchange/report';
import { reportText } from '../../src/cli/report-text';
import { unpackFiles } from '../../src/formats/summary/carried';
import { checkpointsOf, type Catalog } from '../../src/model/checkpoint';
import type { InputFile } from '../../src/model/origin';
import { countOf, hasValues } from '../../src/model/tensor';
import { draw } from '../support/drawing';
import { hold, jobContext, list, scanned } from './engine';
import { internalErrors, toScopeError } from './errors';
import type { Input } from './inputs';
import { checkFragment } from './link';
import type { Random } from './random';

export type Outcome = 'refused' | 'opened' | 'studied';

/** A view may repeat a few stored values billions of times, and drawing that takes honest time. */
const MOST_DRAWN_VALUES = 1e6;

/** All that follows a listing: the scan, the findings, both reports, a heatmap and the graph's layout. */
async function study(inputs: InputFile[], catalog: Catalog, random: Random) {
  structuredClone(catalog);
  const { snapshot } = await scanned(inputs);
  JSON.parse(reportJson(snapshot, snapshot.diagnosis));
  reportText(snapshot);
  const checkpoint = random.pick(checkpointsOf(snapshot.catalog));
  if (checkpoint?.graph) await draw(checkpoint.graph);
  const tensor = random.pick(checkpoint?.tensors ?? []);
  if (tensor && hasValues(tensor) && countOf(tensor.shape) < MOST_DRAWN_VALUES)
    await portraitsOf([{ tensor, budgetBytes: 1024 }], jobContext).catch(toScopeError);
}

async function run({ given }: Input, random: Random, studyOneIn: number): Promise<Outcome> {
  const data = typeof given === 'string' ? new URLSearchParams(given).get('data') : null;
  if (typeof given === 'string' && data === null)
    return checkFragment(given) ? 'opened' : 'refused';
  const inputs =
    typeof given === 'string' ? await unpackFiles(data!).catch(toScopeError) : hold(given);
  if (!Array.isArray(inputs)) return 'refused';
  const catalog = await list(inputs);
  if (catalog.runs.length + catalog.recordedDeltas.length === 0) return 'refused';
  // Damage to one file of a folder refuses only a part of it.
  const isSpoiled = checkpointsOf(catalog).some(({ problems }) => problems.length > 0);
  if (!random.oneIn(studyOneIn)) return isSpoiled ? 'refused' : 'opened';
  await study(inputs, catalog, random);
  return 'studied';
}

/** Throws where the input met a fault of ours. */
export async function check(input: Input, random: Random, studyOneIn: number) {
  internalErrors.length = 0;
  const outcome = await run(input, random, studyOneIn);
  if (internalErrors.length > 0) throw internalErrors[0];
  return outcome;
}
