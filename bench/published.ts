// `npm run published` checks that sound, published models raise no warning. It downloads about
// 5 GB into the Hugging Face cache with `hf`, the command of the huggingface_hub package.
import { execFileSync } from 'node:child_process';
import { commandReport } from '../test/support/command';

const REPOSITORIES = [
  'openai-community/gpt2',
  'google-bert/bert-base-uncased',
  'FacebookAI/roberta-base',
  'google-t5/t5-small',
  'facebook/bart-large-cnn',
  'google/vit-base-patch16-224',
  'microsoft/resnet-50',
  'openai/whisper-tiny',
  'google/flan-t5-small',
  'distilbert/distilbert-base-uncased',
  'HuggingFaceTB/SmolLM2-135M-Instruct',
];

const named = process.argv.slice(2);
for (const repository of named.length > 0 ? named : REPOSITORIES) {
  const folder = execFileSync('hf', ['download', repository, '--quiet'], { encoding: 'utf8' });
  const { verdict, findings, errors } = await commandReport(folder.trim());
  const alarms = [...findings, ...errors].filter(({ severity }) => severity !== 'note');
  console.log(`${verdict.severity.padEnd(8)} ${repository}`);
  for (const { message } of alarms) console.log(`         ${message}`);
  if (alarms.length > 0 || !['healthy', 'note'].includes(verdict.severity)) process.exitCode = 1;
}
