import type { ComponentType } from 'react';
import type { Catalog } from '../../model/checkpoint';
import type { Selection } from '../state/selection';

/** A view in the middle of the page. Each folder's `tab.ts` exports one as its default. */
export interface Tab {
  /** Stands in links. */
  readonly id: string;
  readonly title: string;
  /** Tabs stand in ascending order. */
  readonly order: number;
  /** Whether what is open can fill it. */
  isAvailable(selection: Selection | undefined, catalog: Catalog): boolean;
  /** Make these `lazy`, to keep them out of the first load. They fill the box that they get. */
  readonly View: ComponentType;
  /** The top of the right panel; the selected tensor's where there is none. */
  readonly Inspector?: ComponentType;
  /** For the `?` sheet. */
  readonly keys?: readonly (readonly [keys: string, action: string])[];
}
