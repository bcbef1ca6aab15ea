import {
  useCallback,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useRef,
  useState,
  useSyncExternalStore,
  type MouseEvent,
  type ReactNode,
} from 'react';
import { isFrame } from '../../../graph/layout/scene';
import { plural } from '../../../model/wording';
import { mark } from '../../state/marks';
import { readParam, useParam } from '../../state/params';
import { useNodeVisits } from '../../state/selection';
import { beginFrame, useSize } from '../../kit/canvas';
import type { Look } from './brush';
import { viewOf } from './camera';
import { subtitleOf, titleOf } from './captions';
import { Controls } from './Controls';
import styles from './GraphCanvas.module.css';
import { Minimap } from './Minimap';
import { Navigator } from './navigator';
import { paint } from './paint';
import { CAMERA, REVEALED } from './params';
import { itemsAt } from './pointing';
import { CanvasSurface } from './surface';
import { useGraphKeys } from './use-graph-keys';
import { visibleItem } from './walking';
import { useNode } from './use-node';

function describe(look: Look, item: number | undefined): string {
  if (item === undefined) return '';
  const { tree, scene, flat, status } = look;
  const fold = isFrame(scene, scene.slots[item]!) ? 'unfolded group' : 'folded group';
  const state = status.stateOf(item);
  const words = [titleOf(look, item), tree.group(item) ? fold : flat.nodes[item]!.name];
  const facts = [
    subtitleOf(look, status, item),
    state === 'completed' && state,
    look.colouring.note?.(item),
    status.faultOf(item)?.text,
  ];
  return [...new Set([...words, ...facts])].filter(Boolean).join(', ');
}

/** Goes to the selected node when it was selected elsewhere, or once more. */
function useRevealing(look: Look, isCurrent: boolean, navigator: Navigator): void {
  const node = useNode(look.flat);
  const visits = useNodeVisits();
  const seenVisits = useRef(visits);
  const reveal = useEffectEvent(() => {
    const isNew = node !== readParam(REVEALED) || visits !== seenVisits.current;
    seenVisits.current = visits;
    if (isNew && node !== null && node < look.flat.ownNodes) navigator.reveal(look, node);
  });
  useEffect(() => {
    if (isCurrent) reveal();
  }, [node, visits, isCurrent]);

  const { selected = -1, flat, tree } = look;
  const inner = selected >= flat.ownNodes && selected < tree.nodeCount ? selected : undefined;
  const seenInner = useRef<number>(undefined);
  const revealInner = useEffectEvent(() => {
    if (inner !== undefined && inner !== seenInner.current) navigator.reveal(look, inner);
    seenInner.current = inner;
  });
  useEffect(() => {
    if (isCurrent) revealInner();
  }, [inner, isCurrent]);
}

export function Viewport({ look, isCurrent }: { look: Look; isCurrent: boolean }): ReactNode {
  const { flat, tree, scene, selected } = look;
  const checkpoint = look.status.checkpoint.id;
  const [navigator] = useState(() => new Navigator());
  const { camera } = navigator;
  const transform = useSyncExternalStore(camera.subscribe, () => camera.transform);
  const [linked] = useParam(CAMERA);
  const [hovered, setHovered] = useState<number>();
  const [measure, size] = useSize();
  const canvas = useRef<HTMLCanvasElement>(null);
  const attach = useCallback(
    (element: HTMLCanvasElement | null) => {
      canvas.current = element;
      measure(element);
      camera.attach(element);
    },
    [camera, measure],
  );

  useLayoutEffect(() => {
    if (!canvas.current || size.width === 0 || size.height === 0) return;
    const top = canvas.current.parentElement!.getBoundingClientRect().top + scrollY;
    navigator.follow({
      picture: { flat, tree, scene },
      isCurrent,
      checkpoint,
      selected,
      size,
      top,
    });
  }, [navigator, flat, tree, scene, isCurrent, checkpoint, selected, size, linked]);
  useRevealing(look, isCurrent, navigator);

  const marked = useRef<Look['scene']>(null);
  useLayoutEffect(() => {
    const context = beginFrame(canvas.current, size);
    if (!context) return;
    // The effect above may just have moved the camera.
    const { k, x, y } = camera.transform;
    context.transform(k, 0, 0, k, x, y);
    const view = viewOf(camera.transform, size);
    paint({ ...look, surface: new CanvasSurface(context), view, scale: k, hovered });
    if (marked.current !== look.scene) mark('graph-drawn');
    marked.current = look.scene;
  }, [look, size, camera, transform, hovered]);

  const under = ({ nativeEvent }: MouseEvent): readonly number[] =>
    itemsAt(look, ...transform.invert([nativeEvent.offsetX, nativeEvent.offsetY]), transform.k);

  function click(event: MouseEvent): void {
    const items = under(event);
    // Clicking a stub again goes on to the next of its nodes.
    const item = items[(items.indexOf(selected ?? -1) + 1) % items.length];
    if (item === undefined) return;
    if (tree.group(item)) navigator.toggle(look, item);
    else navigator.goTo(look, item);
  }

  const isHovering = hovered !== undefined && hovered <= tree.root;
  return (
    <>
      <div
        className={styles.sheet}
        role="application"
        aria-label={`Graph of ${plural(flat.ownNodes, 'node')}. The up and down arrows walk along its edges.`}
        aria-busy={!isCurrent}
        tabIndex={0}
        onKeyDown={useGraphKeys(look, navigator)}
        onPointerDownCapture={({ currentTarget }) =>
          currentTarget.focus({ preventScroll: true, focusVisible: false })
        }
        onClick={click}
        onPointerMove={(event) => event.buttons === 0 && setHovered(under(event)[0])}
        onPointerLeave={() => setHovered(undefined)}
        data-pointing={isHovering}
        title={isHovering ? describe(look, hovered) : undefined}
      >
        <canvas ref={attach} />
        <p className="visually-hidden" aria-live="polite">
          {describe(look, selected === undefined ? undefined : visibleItem(look, selected))}
        </p>
      </div>
      <Minimap look={look} view={viewOf(transform, size)} camera={camera} />
      <Controls look={look} camera={camera} />
    </>
  );
}
