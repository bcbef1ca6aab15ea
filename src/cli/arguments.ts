import { parseArgs } from 'node:util';
import { FINDING_KINDS } from '../model/finding';

export const HELP = `Find where a NaN began, which tensors moved and whether a checkpoint is whole.

Usage
  ckptscope PATH...                    Serve the app and these files, on this computer only
  ckptscope watch PATH...              Print each new warning or error of a run that is going on
  ckptscope report PATH...             Print all that was measured, as JSON
  ckptscope diff PATH PATH             List the tensors that differ
  ckptscope scan PATH... --cache DIR   Measure into a cache; with --part I/N, a share of the bytes
  ckptscope export PATH... --out DIR   Write a site for any static host, or one HTML file

A PATH is a file, a folder, a URL or s3://BUCKET/PREFIX. HF_TOKEN opens private Hugging Face repositories.

Serving
  --port N           The port to listen on (7447, or the next that is free)
  --no-open          Print the link without opening a browser

Serving, and watch
  --on-finding CMD   Run a command for each new warning or error, given as JSON on its standard input

report
  --text             Print the verdict and the findings as text
  --markdown         Print them as Markdown, for a CI job's summary
  --spectra          Add each matrix's spectral norm and stable rank, which reads it again
  --check            Exit with 1 if a finding is an error or a file is refused
  --fail-on LEVEL    As --check, for a warning too where LEVEL is warning
  --ignore KIND      Let findings of this kind pass the check; may be repeated

diff (exits with 0 when all is the same, 1 when not)
  --tolerance T      A relative change that counts as rounding: 0.004 or 0.4%
  --adapter PATH     Say whether the second is the first with this LoRA adapter merged
  --rename FROM=TO   Pair tensors whose names differ; may be repeated
  --json             Print the report of both sides, with the comparison under "diff"

export
  --out DIR          The folder to write; or NAME.html, for one file that opens offline
  --with-values      Put in the values of the tensors that fit, from which a small model can be rebuilt
  --with-files       Copy the checkpoints too, so that every value can be seen
  --allow-credentials  Copy them even where they hold a token or a password
  --view LINK        Open on this view: a link, or the part after its #

  --cache DIR        Keep measurements there, and read no file twice (serving and watch: ~/.cache/ckptscope)
  --no-cache         Serve or watch without one
  -h, --help         Show this
  -V, --version      Show the version

Exit code 2 means that the command could not do its work.
`;

const OPTIONS = {
  port: { type: 'string' },
  'no-open': { type: 'boolean' },
  'on-finding': { type: 'string' },
  cache: { type: 'string' },
  'no-cache': { type: 'boolean' },
  part: { type: 'string' },
  text: { type: 'boolean' },
  markdown: { type: 'boolean' },
  check: { type: 'boolean' },
  'fail-on': { type: 'string' },
  ignore: { type: 'string', multiple: true },
  spectra: { type: 'boolean' },
  tolerance: { type: 'string' },
  adapter: { type: 'string' },
  rename: { type: 'string', multiple: true },
  json: { type: 'boolean' },
  out: { type: 'string' },
  'with-values': { type: 'boolean' },
  'with-files': { type: 'boolean' },
  'allow-credentials': { type: 'boolean' },
  view: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'V' },
} as const;

type Options = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>['values'];

const COMMANDS = {
  serve: ['port', 'no-open', 'on-finding', 'no-cache'],
  watch: ['on-finding', 'no-cache'],
  scan: ['part'],
  report: ['spectra', 'text', 'markdown', 'check', 'fail-on', 'ignore'],
  diff: ['tolerance', 'adapter', 'rename', 'json'],
  export: ['out', 'with-values', 'with-files', 'allow-credentials', 'view'],
} satisfies Record<string, (keyof Options)[]>;

type Command = keyof typeof COMMANDS;

export interface Invocation {
  readonly command: Command | 'help' | 'version';
  readonly paths: readonly string[];
  readonly options: Options;
}

export class UsageError extends Error {}

function split(args: string[]): { values: Options; positionals: string[] } {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw new UsageError((error as Error).message.replace(/\.\s.*|$/s, '.'));
  }
}

export function partIn({ part = '0/1' }: Options): [index: number, count: number] {
  const [index = NaN, count = NaN] = /^(\d+)\/(\d+)$/.exec(part)?.slice(1).map(Number) ?? [];
  if (index < count) return [index, count];
  throw new UsageError(`--part takes I/N, with I from 0 to N-1, not "${part}".`);
}

function check(command: Command, paths: readonly string[], options: Options): void {
  const own: readonly string[] = COMMANDS[command];
  for (const [owner, names] of Object.entries(COMMANDS)) {
    const stray = names.find((name) => name in options && !own.includes(name));
    if (stray) throw new UsageError(`--${stray} belongs to ${owner}, not to ${command}.`);
  }
  if (command === 'diff' && paths.length !== 2) throw new UsageError('diff takes two paths.');
  if (paths.length === 0 || paths.includes(''))
    throw new UsageError('Name a file, a folder or a URL.');
  if (command === 'export' && !options.out) throw new UsageError('export needs --out DIR.');
  if (options.cache === '' || (command === 'scan' && !options.cache))
    throw new UsageError(`${command} needs a folder after --cache.`);
  if (options.text && options.markdown) throw new UsageError('Choose --text or --markdown.');
  const { port = '0', 'fail-on': level = 'error', ignore = [] } = options;
  if (level !== 'error' && level !== 'warning')
    throw new UsageError(`--fail-on takes warning or error, not "${level}".`);
  const unknown = ignore.find((kind) => !FINDING_KINDS.some((known) => known === kind));
  if (unknown !== undefined)
    throw new UsageError(`--ignore takes a kind of finding, such as frozen, not "${unknown}".`);
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw new UsageError(`--port takes a number up to 65535, not "${port}".`);
}

export function parseInvocation(args: string[]): Invocation {
  const { values: options, positionals } = split(args);
  const [first = ''] = positionals;
  if (options.help || first === 'help') return { command: 'help', paths: [], options };
  if (options.version) return { command: 'version', paths: [], options };
  const isNamed = Object.hasOwn(COMMANDS, first);
  const command = isNamed ? (first as Command) : 'serve';
  const paths = positionals.slice(isNamed ? 1 : 0);
  check(command, paths, options);
  return { command, paths, options };
}
