import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseJson } from '../../encodings/json';
import { EMPTY_CATALOG } from '../../model/checkpoint';
import { Redactor } from './redactor';

// Put together here, so that no scanner takes this file for a leak.
const BODY = 'Made0Up'.repeat(5);

const detailsOf = (settings) => parseJson(new TextEncoder().encode(JSON.stringify(settings)));
const redactor = (home?: string) => new Redactor(EMPTY_CATALOG, home);
const flat = (detail) =>
  JSON.stringify(detail, (_, part) => (part instanceof Map ? [...part] : part));

test.each([
  { hub_token: 'hunter22' },
  { use_auth_token: 'hunter22' },
  { token: 'hunter22' },
  { wandbApiKey: 'hunter22' },
  { 'X-Api-Key': 'hunter22' },
  { PGPASSWORD: 'hunter22' },
  { db: { pwd: 'hunter22' } },
  { aws_secret_access_key: 'hunter22' },
  { credentials: { user: 'a', word: 'hunter22' } },
  { api_keys: ['hunter22'] },
  { api_key: { value: 'hunter22' } },
  { logger_key: `hunter22${BODY}` },
  { argv: ['train.py', '--hub-token', 'hunter22'] },
  { headers: [['Authorization', 'Basic hunter22']] },
  { command: 'python train.py --lr 1 --password hunter22 --epochs 2' },
  { command: 'WANDB_API_KEY=hunter22 python train.py' },
  { repr: "Namespace(lr=0.1, db_password='hunter22 too')" },
  { json: '{"a": {"client_secret": "hunter22"}}' },
  { json: '"{\\"api_key\\": \\"hunter22\\"}"' },
  { yaml: 'lr: 1\npassword: hunter22\n' },
  { odbc: 'Server=db;Uid=me;Pwd=hunter22;' },
  { url: 'postgresql://me:hunter22@db.test:5432/runs' },
  { url: 'redis://:p@ss/hunter22@db.test' },
  { url: `https://hunter22${BODY}@git.test/a.git` },
  { url: 'https://b.test/a?X-Amz-Credential=hunter22&X-Amz-Signature=hunter22' },
  { url: 'https://b.test/a?sv=2020&sig=hunter22' },
  { url: 'https://hooks.slack.com/services/T0/B0/hunter22' },
  { note: `pushed with hf_hunter22${BODY}.` },
  { note: `sk-proj-hunter22${BODY}` },
  { env: [{ name: 'OPENAI_API_KEY', value: 'hunter22' }] },
  { smtp: { user: 'me', pass: 'hunter22' } },
  { url: 'https://api.telegram.org/bot123:hunter22/sendMessage' },
  { command: 'curl -s -u me:hunter22 https://b.test' },
  { note: `ghp_hunter22${BODY}` },
  { note: `-----BEGIN RSA ${'PRIVATE'} KEY-----\nhunter22` },
  { [`hf_hunter22${BODY}`]: 1 },
])('%j loses its secret, and says so', (settings) => {
  const cleaning = redactor();
  expect(flat(cleaning.all(detailsOf(settings)))).not.toContain('hunter22');
  expect(cleaning.leftOut).not.toEqual([]);
  expect(cleaning.leftOut.join()).not.toContain('hunter22');
});

test('settings that only sound secret stay', () => {
  const details = detailsOf({
    pad_token_id: 0,
    eos_token_id: [1, 2],
    max_tokens: 512,
    num_experts_per_token: 2,
    bos_token: '<|begin_of_text|>',
    placeholder_token: 'my_dog_toy',
    hub_token: '<HUB_TOKEN>',
    use_auth_token: true,
    token: null,
    tokenizer: 'bert-base-uncased',
    first_stage_key: 'jpg',
    monitor_key: 'val_loss_epoch_2',
    password_file: 'pw.txt',
    author: 'Some One',
    commit: '0123456789abcdef0123456789abcdef01234567',
    run: 'task-specific-finetune-2024-01-01-abcdef',
    module: 'hf_quantizer_configuration_base',
    url: 'https://h.test:8080/users/me@2?page=1',
    vocabulary: '{"password": 2023, "secret": 7}',
    list: ['password', 'secret', 'house'],
  });
  const cleaning = redactor();
  expect(cleaning.all(details)).toEqual(details);
  expect(cleaning.leftOut).toEqual([]);
});

describe('home folders', () => {
  test.each([
    ['/home/alice/runs/a', '~/runs/a'],
    ["dirpath='/Users/alice.b/x'", "dirpath='~/x'"],
    ['/mnt/nfs/home/alice', '~'],
    ['best_k_models//home/alice/a.ckpt', 'best_k_models/~/a.ckpt'],
    ['C:\\Users\\Alice B\\runs', '~\\runs'],
    ['/root/runs/a', '~/runs/a'],
    ['No file /gpfs/u/alice/a.', 'No file ~/a.'],
    ['/gpfs/u/alice2/a', '/gpfs/u/alice2/a'],
    ['model/users/embedding', 'model/users/embedding'],
    ['/users/Gather', '/users/Gather'],
  ])('%s', (path, cleaned) => expect(redactor('/gpfs/u/alice').text(path)).toBe(cleaned));

  test('names that differed only there still differ', () => {
    const cleaning = redactor();
    const names = ['/home/a/w', '/home/b/w', '/home/a/w'].map((name) => cleaning.name(name));
    expect(names).toEqual(['~/w', '~/w (2)', '~/w']);
  });
});

test('what is clean stays as it is when it is cleaned again', () => {
  const pieces = [
    'token=',
    'hunter22',
    '://',
    'me:',
    '@h',
    '?sig=',
    '/home/',
    ' ',
    '"',
    '&',
    'password: ',
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 4 }), (parts) => {
      const once = redactor().text(parts.join(''));
      expect(redactor().text(once)).toBe(once);
    }),
    { seed: 1 },
  );
});
