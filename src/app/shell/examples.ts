import { reportFailure } from '../state/opening';
import { openUrls } from '../state/sharing';
import { isSinglePage, siteSetting } from '../state/sharing-address';

/** The paths under `public/examples`, listed by the build. */
declare const EXAMPLE_FILES: readonly string[];

export interface Example {
  readonly folder: string;
  readonly title: string;
  readonly kind: string;
}

export const EXAMPLES: readonly Example[] = [
  { folder: 'spoiled-run', title: 'A run that spiked, then went NaN', kind: 'torch.save' },
  { folder: 'recording', title: 'A forward pass that crashed', kind: 'PyTorch recording' },
  { folder: 'model', title: 'A language model and its fine-tune', kind: 'Hugging Face' },
  { folder: 'fine-tune', title: 'What a fine-tune changed', kind: 'safetensors' },
  { folder: 'gguf', title: 'A quantised model', kind: 'GGUF' },
];

export const RUST_EXAMPLES: readonly Example[] = [
  { folder: 'execution', title: 'An execution, in steps', kind: 'ExecutionCheckpoint' },
  { folder: 'ticks', title: 'Tensors through time', kind: 'Checkpoint' },
  { folder: 'deltas', title: 'Full and delta versions', kind: 'CheckpointDelta' },
  { folder: 'devices', title: 'Devices in a cluster', kind: 'CheckpointMetadata' },
  { folder: 'compilation', title: "A compiler's decisions", kind: 'DiffCompilationResult' },
];

/** An exported site leaves them out. */
export const hasExamples = (): boolean => siteSetting('summary') === undefined && !isSinglePage();

export function openExample({ folder }: Example): void {
  const urls = EXAMPLE_FILES.filter((path) => path.startsWith(`${folder}/`)).map(
    (path) => `examples/${path}`,
  );
  openUrls(urls).catch(reportFailure);
}
