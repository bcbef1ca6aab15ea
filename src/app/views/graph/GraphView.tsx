import type { ReactNode } from 'react';
import { writeParam } from '../../state/params';
import { useSelection } from '../../state/selection';
import { Select } from '../../kit/controls';
import { MenuItem, Popover } from '../../kit/overlays';
import { Toolbar } from '../../kit/Toolbar';
import { GraphCanvas } from './GraphCanvas';
import { Legend } from './Legend';
import styles from './Legend.module.css';
import { PAINT, type Paint } from './params';
import { savePng, saveSvg } from './save';
import { useShown } from './shown';
import { readersIn, withGraph } from '../../../graph/model-graph';
import { usePaint } from './use-evidence';

const WEIGHT_PAINTS: [Paint, string][] = [
  ['change', 'Change'],
  ['nan', 'NaN and Inf'],
  ['findings', 'Findings'],
  ['norm', 'Norm'],
  ['quantisation', 'Error of quantisation'],
];

export default function GraphView(): ReactNode {
  const checkpoint = withGraph(useSelection().checkpoint);
  const graph = checkpoint.graph!;
  const { execution } = checkpoint;
  const { look } = useShown();
  const paint = usePaint(graph);
  const paints: [Paint, string][] = [
    ['state', execution ? 'State' : graph.derived ? 'No colour' : 'Operation'],
    ['magnitude', 'Magnitude'],
    ['size', 'Size'],
  ];
  if (execution || paint === 'resume') paints.push(['resume', 'Resuming']);
  if (readersIn(graph).size > 0) paints.push(...WEIGHT_PAINTS);
  return (
    <>
      <Toolbar>
        <div className={styles.tools}>
          <Legend execution={execution} look={look} />
          <Select
            label="Colour by"
            value={paint}
            options={paints}
            onChange={(chosen) => writeParam(PAINT, chosen)}
          />
          <Popover label="Save">
            <MenuItem disabled={!look} onClick={() => look && void saveSvg(look)}>
              Save as SVG
            </MenuItem>
            <MenuItem disabled={!look} onClick={() => look && void savePng(look)}>
              Save as PNG
            </MenuItem>
          </Popover>
        </div>
      </Toolbar>
      <GraphCanvas checkpoint={checkpoint} />
    </>
  );
}
