import { useEffect, useEffectEvent, useState } from 'react';
import { costOf } from '../../../../measure/tiles/cost';
import { UNASKED_FETCH_BYTES } from '../../../../engine/snapshot';
import { statisticsOf, type Statistics } from '../../../../model/measurements';
import { hasValues, type Tensor } from '../../../../model/tensor';
import { useViewState } from '../../../state/params';
import { backend, useSnapshot } from '../../../state/session';
import { useReading } from './tile-loader';

/** Reading more than this would hold the picture up, so it waits until that is done. */
const QUICK_BYTES = 16 * 2 ** 20;
const CALM_MS = 300;

/** A small read does not hold the scan up. */
const SLIGHT_BYTES = 2 ** 20;

/** The page selected this tensor by itself, so reading it should wait for the scan. */
export function useYieldsToScan(tensor: Tensor): boolean {
  const isScanning = useSnapshot(({ activity }) => activity !== null);
  const isSteered = useViewState(({ steered }) => steered);
  return isScanning && !isSteered && costOf(tensor).bytes > SLIGHT_BYTES;
}

/** Whether it is time to read a tensor for something other than its picture.  */
export function useTurn(tensor: Tensor): boolean {
  const isCalm = useReading((bands) => bands === 0);
  const [readyId, setReadyId] = useState<string>();
  useEffect(() => {
    const timer = isCalm ? setTimeout(() => setReadyId(tensor.id), CALM_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isCalm, tensor.id]);
  return !useYieldsToScan(tensor) && (readyId === tensor.id || costOf(tensor).bytes <= QUICK_BYTES);
}

export interface Measured {
  readonly statistics?: Statistics;
  /** What measuring would fetch, where that needs the user's word. */
  readonly askBytes?: number;
  readonly allow: () => void;
}

/** A tensor's statistics, measured ahead of the scan if need be. */
export function useMeasured(tensor: Tensor): Measured {
  const statistics = useSnapshot(({ measurements }) => statisticsOf(measurements, tensor));
  const [allowedId, setAllowedId] = useState<string>();
  const { remoteBytes } = costOf(tensor);
  const isMissing = !statistics && hasValues(tensor);
  const mustAsk = isMissing && remoteBytes > UNASKED_FETCH_BYTES && allowedId !== tensor.id;
  const isDue = useTurn(tensor) && isMissing && !mustAsk;
  const measure = useEffectEvent((signal: AbortSignal) => backend.measure([[tensor]], signal));
  useEffect(() => {
    const controller = new AbortController();
    if (isDue) void measure(controller.signal);
    return () => controller.abort();
  }, [tensor.id, isDue]);
  return {
    statistics,
    askBytes: mustAsk ? remoteBytes : undefined,
    allow: () => setAllowedId(tensor.id),
  };
}
