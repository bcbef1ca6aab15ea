import { useEffectEvent, useLayoutEffect, useRef, useState } from 'react';
import type { Sheet } from '../../../../measure/tiles/sheet';
import type { Tensor } from '../../../../model/tensor';
import { binOf, viewOf, type Frame } from '../camera/frame';
import { NO_PICTURE, TileLoader, type Picture } from './tile-loader';

export interface Pictures {
  /** One for each tensor. */
  readonly pictures: readonly Picture[];
  /** The name of the tensor that they show. */
  readonly subject: string;
  /** They are still those of the tensors before, which stay until the new ones can be drawn. */
  readonly isStale: boolean;
  /** Fetches what `askBytes` names. */
  readonly allow: () => void;
}

const isDrawable = ({ quality, error }: Picture): boolean =>
  quality !== 'none' || error !== undefined;

/** The pictures of tensors that share a sheet and a frame. They change together, never through a blank. */
export function usePictures(
  tensors: readonly Tensor[],
  sheet: Sheet,
  frame: Frame | null,
): Pictures {
  const key = JSON.stringify([sheet.key, ...tensors.map(({ id }) => id)]);
  const loaders = useRef<readonly TileLoader[]>([]);
  const [shown, setShown] = useState({
    key: '',
    sheet: '',
    subject: '',
    pictures: [] as readonly Picture[],
  });

  const open = useEffectEvent(() => {
    function onChange(): void {
      const pictures = opened.map(({ picture }) => picture);
      setShown((old) =>
        old.key !== key && old.sheet === sheet.key && !pictures.every(isDrawable)
          ? old
          : { key, sheet: sheet.key, subject: tensors.at(-1)!.name, pictures },
      );
    }
    const opened = tensors.map((tensor) => new TileLoader(tensor, sheet, onChange));
    return opened;
  });
  useLayoutEffect(() => {
    const opened = (loaders.current = open());
    return () => opened.forEach((loader) => loader.close());
  }, [key]);
  useLayoutEffect(() => {
    if (frame) for (const loader of loaders.current) loader.look(viewOf(frame), binOf(frame));
  }, [key, frame]);

  const fits = shown.sheet === sheet.key && shown.pictures.length === tensors.length;
  return {
    pictures: fits ? shown.pictures : tensors.map(() => NO_PICTURE),
    subject: shown.subject,
    isStale: shown.key !== key,
    allow: () => loaders.current.forEach((loader) => loader.allow()),
  };
}
