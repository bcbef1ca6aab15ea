// A checkpoint with made-up secrets wherever real ones have been found.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { zipSync } from 'fflate';
import { bytesOf, safetensors } from './writers';

/** Each holds this, and is put together here so that no scanner takes this file for a leak. */
export const SECRET = 'Made0Up';
export const USER = 'someuser';

/** `argparse.Namespace(**fields)`, as protocol 2 pickles it. */
function namespacePickle(fields: Record<string, string>) {
  const text = (value: string) =>
    Buffer.concat([
      Buffer.from('X'),
      Buffer.from(Uint32Array.of(value.length).buffer),
      Buffer.from(value),
    ]);
  const items = Object.entries(fields).flat().map(text);
  return Buffer.concat([
    Buffer.from('\x80\x02cargparse\nNamespace\n)\x81}(', 'latin1'),
    ...items,
    Buffer.from('ub.'),
  ]);
}

export function writeLeakyCheckpoint(parent: string) {
  const folder = join(parent, 'checkpoint-10');
  mkdirSync(folder, { recursive: true });
  const weights = [
    { name: 'fc.weight', count: 64, head: [0.123, NaN] },
    { name: `best//home/${USER}/a.ckpt`, count: 16, head: [NaN] },
  ];
  const metadata = { format: 'pt', note: `hf_${SECRET.repeat(5)}` };
  writeFileSync(join(folder, 'model.safetensors'), bytesOf(safetensors(weights, metadata)));
  const config = {
    use_auth_token: `${SECRET}-of-config`,
    pad_token_id: 50_256,
    _name_or_path: `/home/${USER}/base`,
  };
  writeFileSync(join(folder, 'config.json'), JSON.stringify(config));
  const trainingArguments = namespacePickle({
    hub_token: `${SECRET}-of-trainer`,
    database: `postgresql://me:${SECRET}@db.test/runs`,
    data: `https://store.test/a.tar?X-Amz-Signature=${SECRET}`,
    run_name: `echoes ${SECRET}-of-trainer`,
  });
  writeFileSync(
    join(folder, 'training_args.bin'),
    zipSync(
      { 'args/data.pkl': trainingArguments, 'args/version': Buffer.from('3\n') },
      { level: 0 },
    ),
  );
  return folder;
}
