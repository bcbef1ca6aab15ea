import type { ReactNode } from 'react';
import { useParam } from '../../state/params';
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

export default function GraphView(): ReactNode {
  const { checkpoint } = useSelection();
  const { execution } = checkpoint;
  const { look } = useShown();
  const [paint, setPaint] = useParam(PAINT);
  const paints: [Paint, string][] = [
    ['state', execution ? 'State' : 'Operation'],
    ['magnitude', 'Magnitude'],
    ['size', 'Size'],
  ];
  if (execution || paint === 'resume') paints.push(['resume', 'Resuming']);
  return (
    <>
      <Toolbar>
        <div className={styles.tools}>
          <Legend execution={execution} look={look} />
          <Select label="Colour by" value={paint} options={paints} onChange={setPaint} />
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
