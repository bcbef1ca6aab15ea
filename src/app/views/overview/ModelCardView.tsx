import type { ReactNode } from 'react';
import type { ModelCard } from '../../state/architecture';
import { formatCompact, formatCount } from '../../../model/wording';
import { Button } from '../../kit/controls';
import { showTab } from '../../state/selection';
import styles from './OverviewView.module.css';

type Figure = readonly [label: string, value: string | number | null, note?: string | false];

function figuresOf(card: ModelCard): Figure[] {
  const { activeParameters, layers, decoderLayers, heads, keyValueHeads, activeExperts } = card;
  const isGrouped = keyValueHeads !== null && keyValueHeads !== heads;
  return [
    [
      'Parameters',
      (card.whole ? '' : '≥ ') + formatCompact(card.parameters),
      activeParameters !== null && `${formatCompact(activeParameters)} active`,
    ],
    // A ResNet-18 has 18 layers, in 8 blocks.
    [
      card.family?.startsWith('ResNe') ? 'Blocks' : 'Layers',
      layers && decoderLayers ? `${layers} + ${decoderLayers}` : layers,
    ],
    ['Width', card.width],
    ['Heads', heads, isGrouped && `${formatCount(keyValueHeads)} KV`],
    ['Experts', card.experts, activeExperts !== null && `${formatCount(activeExperts)} active`],
    ['Vocabulary', card.vocabulary],
    ['Context', card.context],
    ['Quantisation', card.quantisation],
  ];
}

export function ModelCardView({ card }: { card: ModelCard }): ReactNode {
  return (
    <section className={styles.model} aria-label="Model">
      <div>
        <h2>{card.family ?? card.type ?? 'Model'}</h2>
        <Button look="link" onClick={() => showTab('graph')}>
          {card.family ? 'See its graph' : 'See its modules'}
        </Button>
      </div>
      <dl>
        {figuresOf(card).map(
          ([label, value, note]) =>
            value !== null && (
              <div key={label}>
                <dt>{label}</dt>
                <dd>
                  {typeof value === 'number' ? formatCount(value) : value}{' '}
                  {note && <small>{note}</small>}
                </dd>
              </div>
            ),
        )}
      </dl>
    </section>
  );
}
