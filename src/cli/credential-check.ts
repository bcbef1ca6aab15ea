// `export --with-files` copies files as they are, so it first looks into each.
import { mapConcurrently } from '../bytes/concurrently';
import type { Session } from '../engine/session';
import { listed } from '../exchange/privacy/contents';
import { keyedSecretsOf } from '../exchange/privacy/files';
import { Redactor } from '../exchange/privacy/redactor';
import { checkpointsOf, EMPTY_CATALOG } from '../model/checkpoint';
import type { InputFile } from '../model/origin';
import { publish } from './site';

/** A line for each file that holds a credential, naming the keys and kinds but never a secret. */
export async function filesWithCredentials(
  { pool, snapshot: { catalog } }: Session,
  inputs: readonly InputFile[],
): Promise<string[]> {
  const keyed = keyedSecretsOf(catalog);
  const keys = new Map(keyed.map(({ secret, key }) => [secret, key]));
  const paths = new Map(inputs.map(({ path, origin }) => [origin.id, path]));
  const found = new Map<string, Set<string>>();
  function add(file: string, kinds: readonly string[]): void {
    if (kinds.length > 0) found.set(file, new Set([...(found.get(file) ?? []), ...kinds]));
  }

  const { origins } = publish(catalog, inputs, { inflated: true });
  await mapConcurrently([...origins.values()], pool.width, async (origin) => {
    let outer = origin;
    while (outer.kind === 'inflated' || outer.kind === 'joined')
      outer = (outer.kind === 'inflated' ? outer.span : outer.spans[0]!).origin;
    const { kinds, known } = await pool.run('sharing.secretsIn', {
      origin,
      known: [...keys.keys()],
    });
    const file = paths.get(outer.id);
    if (file !== undefined) add(file, [...known.map((secret) => keys.get(secret)!), ...kinds]);
  });

  // What a parser found may lie in a compressed part, or in another encoding than the search knows.
  for (const { details, graph, files } of checkpointsOf(catalog)) {
    const redactor = new Redactor(EMPTY_CATALOG);
    redactor.all([details, graph]);
    if (!files.some((file) => found.has(file))) add(listed(files), [...redactor.credentials]);
  }
  const redactor = new Redactor(catalog);
  return [...found].map(([file, kinds]) => `${redactor.text(file)} (${listed([...kinds])})`).sort();
}
