import { extent, interpolateYlGnBu, lab, quantize, rollup, scaleLinear, scaleLog } from 'd3';
import { useDeferredValue, useMemo, type CSSProperties, type ReactNode } from 'react';
import { useTied } from '../../state/tied';
import { nameTree } from '../../../model/name-tree';
import { shownName } from '../../../model/tensor';
import { formatBytes } from '../../../model/wording';
import { choiceParam, textsParam } from '../../state/param-kinds';
import { useParam } from '../../state/params';
import { select, showTab, useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { useSize } from '../../kit/canvas';
import { Button, Select } from '../../kit/controls';
import { HEALTH_WORDS, healthOf } from '../../kit/HealthBadge';
import { usePalette } from '../../kit/palette';
import { cellsOf, follow, type Cell } from './cells';
import styles from './ModuleMap.module.css';
import { formatStatistic, pooled, STATISTICS, type Statistic } from './pooled';

const CHOICES = Object.keys(STATISTICS) as [Statistic, ...Statistic[]];
const MAP_COLOUR = choiceParam('map-colour', CHOICES);
const MAP_ZOOM = textsParam('map-zoom');

/** Gives 0 to 1. Magnitudes span decades, so theirs is logarithmic, with zero at its foot. */
function scaleOf(
  statistic: Statistic,
  values: readonly number[],
): { domain: number[]; place: (value: number) => number } {
  if (STATISTICS[statistic].isShare) return { domain: [0, 1], place: scaleLinear() };
  const [low = 1, high = 1] = extent(values.filter((value) => value > 0 && value < Infinity));
  const scale = scaleLog([low, high], [0, 1]).clamp(true);
  return { domain: [low, high], place: (value) => (value > 0 ? scale(value) : 0) };
}

function paint(background: string): CSSProperties {
  return { background, color: lab(background).l > 49.5 ? '#000' : '#fff' };
}

export function ModuleMap(): ReactNode {
  const { checkpoint, tensor: selected } = useSelection();
  const measurements = useDeferredValue(useSnapshot((snapshot) => snapshot.measurements));
  const [statistic, setStatistic] = useParam(MAP_COLOUR);
  const [zoom, setZoom] = useParam(MAP_ZOOM);
  const [ref, size] = useSize();
  const { dark } = usePalette();
  const ramp = (place: number): string =>
    interpolateYlGnBu(dark ? 0.92 - 0.8 * place : 0.08 + 0.84 * place);

  const tied = useTied();
  const tiedNames = useMemo(
    () =>
      rollup(
        tied,
        (all) => all.map(([it]) => it.name).join(', '),
        ([, first]) => first,
      ),
    [tied],
  );
  const roots = useMemo(
    () =>
      nameTree(
        checkpoint.tensors.filter((it) => !tied.has(it)),
        shownName,
      ),
    [checkpoint.tensors, tied],
  );
  const trail = useMemo(() => follow(roots, zoom), [roots, zoom]);
  const keys = trail.map(({ key }) => key);
  const cells = useMemo(
    () => cellsOf(trail.at(-1)?.children ?? roots, { left: 0, top: 0, ...size }),
    [roots, trail, size],
  );
  const readings = useMemo(
    () =>
      cells.map((cell) => {
        const health = healthOf(cell.module.items, measurements);
        const isColoured = !cell.isOpen && health !== 'unreadable';
        return {
          cell,
          health,
          value: isColoured ? pooled(statistic, cell.module.items, measurements) : undefined,
        };
      }),
    [cells, statistic, measurements],
  );
  // Step counters and generators' states would stretch the scale over nothing of interest.
  const telling = readings.filter(({ cell }) =>
    cell.module.items.some(({ role, shape }) => role !== 'state' && shape.length > 0),
  );
  const { domain, place } = scaleOf(
    statistic,
    (telling.length > 0 ? telling : readings).flatMap(({ value }) => value ?? []),
  );

  function choose({ module, within }: Cell): void {
    if (module.item) select({ tensor: module.item.name });
    else setZoom([...keys, ...within, module.key]);
  }

  return (
    <section className={styles.frame} aria-label="Modules by size">
      <div className={styles.head}>
        <div className={styles.trail}>
          {['All modules', ...trail.map(({ label }) => label)].map((label, depth) =>
            depth === trail.length ? (
              <strong key={depth}>{label}</strong>
            ) : (
              <Button key={depth} look="link" onClick={() => setZoom(keys.slice(0, depth))}>
                {label}
              </Button>
            ),
          )}
        </div>
        <div className={styles.legend}>
          area: bytes
          <Select
            label="Colour by"
            value={statistic}
            options={CHOICES.map((id) => [id, STATISTICS[id].title])}
            onChange={setStatistic}
          />
          <code>{formatStatistic(statistic, domain[0] ?? 0)}</code>
          <i style={{ background: `linear-gradient(90deg, ${quantize(ramp, 9).join()})` }} />
          <code>{formatStatistic(statistic, domain[1] ?? 1)}</code>
        </div>
      </div>
      <div ref={ref} className={styles.map}>
        {readings.map(({ cell, value, health }) => {
          const { module, left, top, width, height, isOpen } = cell;
          const name = module.repeats ? `${module.label} × ${module.repeats}` : module.label;
          const figure = value === undefined ? '' : formatStatistic(statistic, value);
          const twin = module.item && tiedNames.get(module.item);
          const description = [
            module.item ? shownName(module.item) : name,
            twin && `tied to ${twin}`,
            formatBytes(cell.bytes),
            figure,
            HEALTH_WORDS[health],
          ]
            .filter(Boolean)
            .join(' · ');
          return (
            <button
              key={module.key}
              type="button"
              className={isOpen ? styles.module : styles.cell}
              style={{
                left,
                top,
                width,
                height,
                ...(value !== undefined && health !== 'nan' && paint(ramp(place(value)))),
              }}
              data-health={health}
              data-upright={(width < 56 && height > width) || undefined}
              aria-label={description}
              title={description}
              aria-current={!isOpen && selected && module.items.includes(selected)}
              tabIndex={cell.within.length === 0 ? 0 : -1}
              onClick={() => choose(cell)}
              onDoubleClick={() => module.item && showTab('tensor')}
            >
              {Math.max(width, height) >= 40 && Math.min(width, height) >= 18 && (
                <span>
                  {(health === 'nan' || health === 'infinite') && <b>{HEALTH_WORDS[health]} </b>}
                  {name}
                  {isOpen && <small> {formatBytes(cell.bytes)}</small>}
                </span>
              )}
              {!isOpen && width >= 56 && height >= 38 && (
                <small>
                  {health === 'unreadable' ? health : figure}
                  {twin && ' · tied'}
                </small>
              )}
            </button>
          );
        })}
      </div>
    </section>
  );
}
