import type { Run } from '../model/checkpoint';
import type { Chain } from '../model/measurements';
import { hasValues, sameShape, type Tensor } from '../model/tensor';
import type { RenameRule, Track } from '../model/track';
import { bareName, partnersOf } from './pairing';

/** Tracks are linked, so that one that appears late goes in beside its neighbour at no cost. */
interface Link {
  name: string;
  readonly tensors: (Tensor | undefined)[];
  next?: Link;
}

/**
 * In model order. A tensor that leaves and comes back keeps its track. Given the `earlier` tracks
 * of the run's first checkpoints, it pairs only the rest.
 */
export function tracksOf(
  { checkpoints }: Run,
  renames: readonly RenameRule[],
  earlier: readonly Track[] = [],
): Track[] {
  const head: Link = { name: '', tensors: [] };
  const nowhere = checkpoints.map((): Tensor | undefined => undefined);
  const departed = new Map<string, Link>();
  const depart = (link: Link): unknown =>
    departed.set(bareName(link.name), link).set(link.name, link);
  function returning(name: string, index: number): Link | undefined {
    if (departed.size === 0) return undefined;
    const link = departed.get(name) ?? departed.get(bareName(name));
    return link?.tensors[index] || link?.tensors[index - 1] ? undefined : link;
  }
  const first = earlier[0]?.tensors.length ?? 0;
  const lastLinks = new Map<Tensor | undefined, Link>();
  let tail = head;
  for (const { name, tensors } of earlier) {
    tail = tail.next = { name, tensors: tensors.concat(nowhere.slice(first)) };
    lastLinks.set(tensors.at(-1), tail);
    if (!tensors.at(-1)) depart(tail);
  }
  let previous = checkpoints[first - 1];
  let previousLinks = previous?.tensors.map((tensor) => lastLinks.get(tensor)!) ?? [];
  for (let index = first; index < checkpoints.length; index++) {
    const checkpoint = checkpoints[index]!;
    const partners = partnersOf(
      previous?.tensors ?? [],
      checkpoint.tensors,
      renames,
      previous && [previous, checkpoint],
    );
    let neighbour = head;
    const links = checkpoint.tensors.map((tensor, place) => {
      const { name } = tensor;
      const link =
        previousLinks[partners[place]!] ??
        returning(name, index) ??
        (neighbour.next = { name, tensors: nowhere.slice(), next: neighbour.next });
      link.name = name;
      link.tensors[index] = tensor;
      return (neighbour = link);
    });
    for (const link of previousLinks) if (!link.tensors[index]) depart(link);
    previous = checkpoint;
    previousLinks = links;
  }
  const tracks: Track[] = [];
  for (let link = head.next; link; link = link.next)
    tracks.push({ name: link.name, tensors: link.tensors });
  return tracks;
}

/** Every tensor that has values, once, beside the neighbours that it is compared with. */
export function chainsOf(tracks: readonly Track[]): Chain[] {
  const chains: Tensor[][] = [];
  for (const { tensors } of tracks) {
    let chain: Tensor[] | undefined;
    for (const tensor of tensors) {
      if (!tensor || !hasValues(tensor)) chain = undefined;
      else if (chain && sameShape(chain[0]!.shape, tensor.shape)) chain.push(tensor);
      else chains.push((chain = [tensor]));
    }
  }
  return chains;
}
