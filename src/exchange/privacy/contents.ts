// What a summary or a link holds, told before it is sent.
import { checkpointsOf, type Catalog } from '../../model/checkpoint';
import { plural } from '../../model/wording';
import { Redactor } from './redactor';

/** Beside values, of which the caller tells. */
export function contentsOf(catalog: Catalog): string[] {
  const checkpoints = checkpointsOf(catalog);
  const tensors = checkpoints.reduce((count, { tensors }) => count + tensors.length, 0);
  const curves = catalog.runs.reduce((count, { series = [] }) => count + series.length, 0);
  return [
    'the verdict and findings',
    `the file names of ${plural(checkpoints.length, 'checkpoint')}`,
    tensors > 0 && `the names, statistics and pooled pictures of ${plural(tensors, 'tensor')}`,
    checkpoints.some(({ details }) => details.size > 0) && 'the settings and metadata in the files',
    checkpoints.some(({ graph }) => graph) && 'the graph',
    curves > 0 && plural(curves, 'logged curve'),
  ].filter((part) => part !== false);
}

/** What writing it will leave out. */
export function leftOutOf(catalog: Catalog, redactor = new Redactor(catalog)): string[] {
  for (const { tensors, details, graph, files, problems } of checkpointsOf(catalog)) {
    redactor.all([details, graph, files, problems]);
    for (const { name } of tensors) redactor.name(name);
  }
  redactor.all([catalog.errors, catalog.skipped]);
  return redactor.leftOut;
}

const MOST_LISTED = 12;

export function listed(items: readonly string[]): string {
  const more = items.length - MOST_LISTED;
  const shown = more > 1 ? [...items.slice(0, MOST_LISTED), `${more} more`] : items;
  return shown.join(shown.some((item) => item.includes(',')) ? '; ' : ', ');
}
