import type { DamagedLogFile } from '../../model/checkpoint';
import type { Detector } from '../detector';

/** Points are missing from a curve, so what the verdict says of it leaves them out. */
export interface DamagedLog {
  readonly kind: 'damaged-log';
  readonly index?: undefined;
  readonly logs: readonly DamagedLogFile[];
}

export const damagedLog: Detector<DamagedLog> = ({ run: { damagedLogs: logs = [] } }) =>
  logs.length > 0 ? [{ kind: 'damaged-log', logs }] : [];
