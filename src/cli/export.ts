import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { blobOrigin } from '../bytes/blob';
import type { Session } from '../engine/session';
import { summarise } from '../engine/summarise';
import { contentsOf, leftOutOf, listed } from '../exchange/privacy/contents';
import { Redactor } from '../exchange/privacy/redactor';
import { renamesIn } from '../exchange/summary/comparison';
import { checkpointsOf, tensorNamed, type Catalog } from '../model/checkpoint';
import { ScopeError } from '../model/errors';
import type { InputFile, Origin } from '../model/origin';
import { formatBytes, plural } from '../model/wording';
import { UsageError } from './arguments';
import { filesWithCredentials } from './credential-check';
import { checkFileIsFree, isSingleFile, writeSingleFile } from './export-file';
import { filesAt } from './files';
import { inputsAt } from './inputs';
import { OwnFolder } from './own-folder';
import { pageWith, publish } from './site';
import { sweep } from './staging';
import { say, showProgress, warn } from './terminal';

export interface ExportOptions {
  readonly out?: string;
  readonly view?: string;
  readonly 'with-values'?: boolean;
  readonly 'with-files'?: boolean;
  readonly 'allow-credentials'?: boolean;
}

const SUMMARY = 'summary.ckptscope';

const held = (content: BlobPart): Origin => blobOrigin(new Blob([content]));

/** Without `data`, since a site's files are its own. */
function fragmentOf(view = ''): string {
  const params = new URLSearchParams(view.replace(/^[^#]*#|^https?:.*/s, ''));
  params.delete('data');
  return params.toString();
}

function warnOfStaleView(catalog: Catalog, view: string): void {
  const params = new URLSearchParams(view);
  const [id, name] = [params.get('checkpoint'), params.get('tensor')];
  const checkpoints = checkpointsOf(catalog);
  if (id !== null && !checkpoints.some((checkpoint) => checkpoint.id === id))
    warn(`--view names the checkpoint "${id}", which is not among these.`);
  if (name !== null && !checkpoints.some((checkpoint) => tensorNamed(checkpoint, name)))
    warn(`--view names the tensor "${name}", which no checkpoint holds.`);
}

async function appFiles(app: URL, view: string): Promise<Map<string, Origin>> {
  const page = await pageWith(app, { summary: SUMMARY, view });
  const files = await filesAt([fileURLToPath(app)]);
  return new Map([
    ...files
      .map(({ path, origin }) => [path.replace(/^[^/]*\//, ''), origin] as const)
      .filter(([path]) => !/^examples\/|\.whl$/.test(path)),
    ['index.html', held(page)],
    // GitHub Pages would leave out the files whose names begin with `_` or a dot.
    ['.nojekyll', held('')],
  ]);
}

async function refuseCredentials(session: Session, inputs: readonly InputFile[]): Promise<void> {
  const files = await filesWithCredentials(session, inputs);
  if (files.length === 0) return;
  for (const file of files) warn(`A credential is in ${file}.`);
  throw new ScopeError(
    'unsupported',
    'Nothing was written. Leave out --with-files, or add --allow-credentials to publish these files as they are.',
  );
}

function valuesHeld(options: ExportOptions, keptTensors: number): string {
  if (options['with-files'])
    return "every value, in copies of the checkpoints' own files, which are not cleaned";
  return options['with-values']
    ? `every value of ${plural(keptTensors, 'tensor')}`
    : 'no weights or inputs (--with-values adds them)';
}

export async function runExport(
  session: Session,
  paths: readonly string[],
  app: URL,
  options: ExportOptions,
): Promise<number> {
  const { out = '', 'with-files': withFiles } = options;
  const view = fragmentOf(options.view);
  await sweep(out);
  const folder = (await isSingleFile(out)) ? undefined : await OwnFolder.open(out);
  if (!folder && withFiles) throw new UsageError('--with-files needs a folder for --out.');
  // Asked now too, so that a refusal does not wait for the scan.
  if (folder)
    await folder.checkFree(new Map([...(await appFiles(app, view)), [SUMMARY, held('to come')]]));
  else await checkFileIsFree(out);

  const inputs = (await inputsAt(session, paths)).filter(
    ({ origin }) =>
      origin.kind !== 'path' ||
      !(folder ? folder.wrote(origin.path) : origin.path === resolve(out)),
  );
  session.configure({ renames: renamesIn(view) });
  await session.open(inputs);
  const { catalog } = session.snapshot;
  const redactor = new Redactor(catalog, homedir());
  for (const { file, message } of catalog.errors) warn(`${file}: ${message}`);
  if (catalog.runs.length + catalog.recordedDeltas.length === 0)
    throw new ScopeError('unsupported', 'No checkpoint was found, so nothing was written.');
  warnOfStaleView(catalog, view);
  if (withFiles && !options['allow-credentials']) await refuseCredentials(session, inputs);

  const published = withFiles ? publish(catalog, inputs, { inflated: false }) : undefined;
  const summary = await summarise(session, {
    withValues: options['with-values'] || withFiles,
    view,
    files: published?.paths,
    home: homedir(),
    onProgress: (progress) => showProgress('Drawing', progress),
  });
  leftOutOf(catalog, redactor);
  const shownView = redactor.view(view);
  const checkpoints = plural(checkpointsOf(catalog).length, 'checkpoint');
  if (folder) {
    const site = await appFiles(app, shownView);
    const all = new Map([...(published?.origins ?? []), [SUMMARY, held(summary.bytes)], ...site]);
    await folder.write(all, (progress) => showProgress('Writing', progress));
    const bytes = [...all.values()].reduce((sum, { size }) => sum + size, 0);
    say(
      `Wrote a site of ${checkpoints} to ${out}, ${formatBytes(bytes)} in all. It suits any static host.`,
      `${join(out, SUMMARY)}, ${formatBytes(summary.bytes.length)}, also opens by itself in any ckptscope.`,
    );
  } else {
    const bytes = await writeSingleFile(out, app, summary.bytes, shownView);
    say(
      `Wrote ${checkpoints} to ${out}, ${formatBytes(bytes)}. It opens by double-click, offline.`,
    );
  }

  const leftOut = [...new Set([...summary.leftOut, ...redactor.leftOut])];
  say(
    'It holds:',
    ...[...contentsOf(catalog), valuesHeld(options, summary.keptTensors)].map(
      (part) => `  ${part}`,
    ),
    ...(leftOut.length > 0
      ? [`Left out${withFiles ? ' of the summary' : ''}: ${listed(leftOut)}.`]
      : []),
  );
  return 0;
}
