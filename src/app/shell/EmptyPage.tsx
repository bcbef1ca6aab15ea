import { FolderOpen, Link, Files } from 'lucide-react';
import type { ReactNode } from 'react';
import { plural } from '../../model/wording';
import { useViewState } from '../state/params';
import { useSnapshot } from '../state/session';
import { useResolving } from '../state/sharing';
import { Button } from '../kit/controls';
import { hasManual, manualUrl } from '../kit/Message';
import { Heading, Placeholder } from '../kit/panels';
import { CommandState } from './CommandState';
import { showDialog } from './commands';
import styles from './EmptyPage.module.css';
import { EXAMPLES, hasExamples, openExample, RUST_EXAMPLES, type Example } from './examples';
import { pickFiles, pickFolder } from './FileIntake';

/** Set by the build. */
declare const WHEEL_FILE: string;

const FORMATS = [
  ['PyTorch', '.pt, .bin, .ckpt, TorchScript, .pt2, distributed checkpoints'],
  ['Hugging Face', 'safetensors, shards, Trainer folders, LoRA adapters'],
  ['JAX, TensorFlow', 'Orbax, Flax, Keras, TensorFlow checkpoints, SavedModels'],
  ['Also', 'ONNX, GGUF, npy, npz, and a zip or tar of a run'],
  ['torsh and ipfrs', 'Debug text (in a log too), JSON, MessagePack, oxicode'],
];

const COLUMNS = 23;
const ROWS = 5;

/** A heatmap with one NaN in it. */
function Emblem(): ReactNode {
  return (
    <svg className={styles.emblem} viewBox={`0 0 ${COLUMNS} ${ROWS}`} aria-hidden>
      {Array.from({ length: COLUMNS * ROWS }, (_, cell) => {
        const [x, y] = [cell % COLUMNS, Math.floor(cell / COLUMNS)];
        const isNan = x === 14 && y === 2;
        const fade = Math.sin(((x + 0.5) / COLUMNS) * Math.PI) ** 1.5;
        const opacity = isNan ? 1 : fade * (0.14 + 0.7 * Math.sin(cell * cell * 0.7) ** 4);
        return (
          <rect
            key={cell}
            x={x}
            y={y}
            width={0.84}
            height={0.84}
            rx={0.16}
            opacity={opacity}
            data-nan={isNan || undefined}
          />
        );
      })}
    </svg>
  );
}

function Examples({ title, examples }: { title: string; examples: readonly Example[] }): ReactNode {
  if (!hasExamples()) return null;
  return (
    <section>
      <Heading title={title} />
      <div className={styles.examples}>
        {examples.map((example) => (
          <button key={example.folder} type="button" onClick={() => openExample(example)}>
            <strong>{example.title}</strong> <code>{example.kind}</code>
          </button>
        ))}
      </div>
    </section>
  );
}

function Situation(): ReactNode {
  const skipped = useSnapshot(({ catalog }) => catalog.skipped.length);
  const { steered } = useViewState();
  if (skipped > 0) {
    return (
      <p role="status" className={styles.situation}>
        No checkpoint was found.{' '}
        <Button look="link" onClick={() => showDialog('files')}>
          See the {plural(skipped, 'file')} passed over
        </Button>
      </p>
    );
  }
  return (
    steered && (
      <p className={styles.situation}>
        This link holds a view, without its files. Drop them here to see it.
      </p>
    )
  );
}

export function EmptyPage(): ReactNode {
  const isOpening = useSnapshot(({ activity }) => activity?.kind === 'opening');
  const isResolving = useResolving(({ cancel }) => cancel !== null);
  const command = useSnapshot((snapshot) => snapshot.command);
  if (command && !isOpening && !isResolving) {
    return (
      <main className={styles.page}>
        <CommandState {...command} />
      </main>
    );
  }
  if (isOpening || isResolving) {
    return (
      <main className={styles.page}>
        <Placeholder state="loading" title="Opening…" />
      </main>
    );
  }
  return (
    <main className={styles.page}>
      <div className={styles.column}>
        <section className={styles.hero}>
          <Emblem />
          <h2>Drop a checkpoint, or a whole run</h2>
          <p>
            See where the NaN began, which layers moved, whether a file is whole and where to
            resume. Nothing is uploaded.
          </p>
          <div className={styles.actions}>
            <Button look="primary" onClick={pickFiles}>
              <Files size={15} /> Choose files
            </Button>
            <Button onClick={pickFolder}>
              <FolderOpen size={15} /> Choose a folder
            </Button>
            <Button onClick={() => showDialog('url')}>
              <Link size={15} /> Open URL
            </Button>
          </div>
          <Situation />
          <small>Or paste Debug text from a log with Ctrl+V.</small>
        </section>
        <Examples title="Try an example" examples={EXAMPLES} />
        <Examples title="From torsh and ipfrs" examples={RUST_EXAMPLES} />
        <section>
          <Heading title="What it reads" />
          <dl className={styles.formats}>
            {FORMATS.map(([name, kinds]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{kinds}</dd>
              </div>
            ))}
          </dl>
        </section>
        {hasManual() && (
          <p className={styles.more}>
            To see how far a PyTorch pass got, <a href={manualUrl('guide/python')}>record it</a>{' '}
            with{' '}
            {hasExamples() ? (
              <a href={WHEEL_FILE} download>
                the Python package
              </a>
            ) : (
              'the Python package'
            )}
            . The <a href={manualUrl('README')}>manual</a> has the rest.
          </p>
        )}
      </div>
    </main>
  );
}
