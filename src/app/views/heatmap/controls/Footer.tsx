import { Lock, LockOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Pair } from '../../../../measure/tiles/sheet';
import { REDUCTIONS } from '../../../../measure/tiles/tile';
import { formatCount } from '../../../../model/wording';
import { useParam } from '../../../state/params';
import { Button, Select } from '../../../kit/controls';
import { ColourBar } from '../colour/ColourBar';
import type { Dial } from '../colour/ColourMenu';
import styles from '../Heatmap.module.css';
import { Legend, type Sign } from '../colour/Legend';
import { PictureStatus } from '../loading/PictureStatus';
import { REDUCTION, useOwned } from '../settings';
import { REDUCTION_NAMES } from '../cursor/Tooltip';
import type { Pictures } from '../loading/use-pictures';

function LockableBar({
  dial: { title, param, colouring },
  isTitled,
}: {
  dial: Dial;
  isTitled: boolean;
}): ReactNode {
  const [chosen, choose] = useOwned(param);
  const { low, high, unit } = colouring;
  return (
    <div className={styles.dial} data-unused={colouring.isUnused}>
      {isTitled && <span>{title}</span>}
      <ColourBar colouring={colouring} />
      <Button
        look="quiet"
        aria-label={`Lock the colours${isTitled ? ` of the ${title.toLowerCase()}` : ''} across checkpoints`}
        aria-pressed={chosen !== null}
        onClick={() => choose(chosen ? null : { low, high, unit })}
      >
        {chosen ? <Lock size={14} /> : <LockOpen size={14} />}
      </Button>
    </div>
  );
}

interface FooterProps {
  readonly dials: readonly Dial[];
  readonly signs: readonly Sign[];
  readonly shown: Pictures;
  /** The cells to a pixel; null where the choice of a reduction would change nothing. */
  readonly bin: Pair | null;
}

export function Footer({ dials, signs, shown, bin }: FooterProps): ReactNode {
  const [reduction, setReduction] = useParam(REDUCTION);
  const { scale = 'linear' } = dials.at(0)?.colouring ?? {};
  return (
    <div className={styles.footer}>
      <div className={styles.dials}>
        {dials.map((dial) => (
          <LockableBar key={dial.param.name} dial={dial} isTitled={dials.length > 1} />
        ))}
      </div>
      <div className={styles.notes}>
        {scale !== 'linear' && <span>{scale === 'log' ? 'log of magnitude' : scale}</span>}
        <Legend signs={signs} />
        <PictureStatus {...shown} />
      </div>
      {bin && (
        <span className={styles.reduction}>
          <Select
            label="Each pixel shows"
            value={reduction}
            options={REDUCTIONS.map((name) => [name, REDUCTION_NAMES[name]])}
            onChange={setReduction}
          />
          <span>of {bin.map(formatCount).join('×')}</span>
        </span>
      )}
    </div>
  );
}
