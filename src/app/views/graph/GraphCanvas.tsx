import { useEffect, useMemo, useState, type ReactNode } from 'react';
import type { Checkpoint } from '../../../model/checkpoint';
import type { Graph } from '../../../model/graph';
import { useParam, writeTexts } from '../../state/params';
import { useSnapshot } from '../../state/session';
import { useThumbnails } from '../heatmap/loading/thumbnails';
import { Button } from '../../kit/controls';
import { usePalette } from '../../kit/palette';
import { Placeholder } from '../../kit/panels';
import type { Look } from './brush';
import { colouringOf } from './colouring';
import styles from './GraphCanvas.module.css';
import { OPENED, PART, UNFOLD } from './params';
import { useShown } from './shown';
import { Status } from './status';
import { usePicture, type Picture } from './use-picture';
import { Viewport } from './Viewport';
import { useEvidence, usePaint } from './use-evidence';
import { useNode } from './use-node';

interface Props {
  readonly checkpoint: Checkpoint;
  /** Nodes to light; a folded group is lit for those inside it. */
  readonly lit?: ReadonlySet<number>;
}

function Dressed({
  checkpoint,
  lit,
  picture,
  isCurrent,
}: Props & { picture: Picture; isCurrent: boolean }): ReactNode {
  const { flat, tree } = picture;
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const palette = usePalette();
  const thumbnailOf = useThumbnails();
  const paint = usePaint(flat);
  const evidence = useEvidence(paint);
  const node = useNode(flat);
  const [part] = useParam(PART);
  const status = useMemo(
    () => new Status(checkpoint, measurements, tree),
    [checkpoint, measurements, tree],
  );
  const colouring = useMemo(
    () => colouringOf(paint, { flat, tree }, status, evidence, palette),
    [paint, flat, tree, status, evidence, palette],
  );
  const litItems = useMemo(
    () =>
      lit &&
      tree.gather(
        new Uint8Array(tree.root + 1).map((_, item) =>
          Number(item < flat.ownNodes && lit.has(item)),
        ),
        Math.max,
      ),
    [lit, tree, flat],
  );
  const selected =
    (part === null ? undefined : tree.find(part)) ??
    (node !== null && node < flat.ownNodes ? node : undefined);
  const look = useMemo(
    (): Look => ({ ...picture, status, colouring, palette, thumbnailOf, lit: litItems, selected }),
    [picture, status, colouring, palette, thumbnailOf, litItems, selected],
  );
  useEffect(() => useShown.setState({ look }), [look]);
  useEffect(() => () => useShown.setState({ look: undefined }), []);
  return <Viewport look={look} isCurrent={isCurrent} />;
}

function LaidOut({ graph, ...props }: Props & { graph: Graph }): ReactNode {
  const [isCancelled, setCancelled] = useState(false);
  const { picture, isCurrent, error } = usePicture(props.checkpoint, graph, !isCancelled);
  if (error) {
    return (
      <Placeholder state="error" title="The graph could not be laid out">
        {error.message}
      </Placeholder>
    );
  }
  if (isCancelled) {
    return (
      <Placeholder title="The layout was cancelled">
        <Button onClick={() => setCancelled(false)}>Lay it out</Button>
      </Placeholder>
    );
  }
  function cancel(): void {
    if (picture) writeTexts({ [UNFOLD.name]: null, [OPENED.name]: null });
    else setCancelled(true);
  }
  return (
    <div className={styles.graph}>
      {picture && <Dressed {...props} picture={picture} isCurrent={isCurrent} />}
      {!isCurrent && (
        <div className={styles.waiting} role="status">
          <span>Laying out…</span>
          <Button look="link" onClick={cancel}>
            Cancel
          </Button>
        </div>
      )}
    </div>
  );
}

/** A checkpoint's graph, with its folding, camera and selection. It fills the box that it gets. */
export function GraphCanvas(props: Props): ReactNode {
  const { graph } = props.checkpoint;
  if (!graph?.nodes.length) return <Placeholder title="This graph has no nodes" />;
  return <LaidOut {...props} graph={graph} />;
}
