import { useLayoutEffect, useState } from 'react';
import { ScopeError } from '../../model/errors';

export interface Size {
  readonly width: number;
  readonly height: number;
}

/** A ref for an element, and that element's size in CSS pixels: zero until it is laid out. */
export function useSize(): [(element: Element | null) => void, Size] {
  const [element, setElement] = useState<Element | null>(null);
  const [size, setSize] = useState<Size>({ width: 0, height: 0 });
  useLayoutEffect(() => {
    if (!element) return undefined;
    const observer = new ResizeObserver(() =>
      setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, [element]);
  return [setElement, size];
}

/** Clears a canvas and gives a context that draws in CSS pixels, sharp on dense screens. */
export function beginFrame(
  canvas: HTMLCanvasElement | null,
  { width, height }: Size,
): CanvasRenderingContext2D | null {
  const context = canvas?.getContext('2d');
  if (!canvas || !context || width === 0 || height === 0) return null;
  const pixelWidth = Math.round(width * devicePixelRatio);
  const pixelHeight = Math.round(height * devicePixelRatio);
  if (canvas.width !== pixelWidth) canvas.width = pixelWidth;
  if (canvas.height !== pixelHeight) canvas.height = pixelHeight;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}

/** Text cut to a width in the context's font, with an ellipsis at the chosen end. */
export function fitText(
  context: CanvasRenderingContext2D,
  text: string,
  width: number,
  cut: 'start' | 'end' = 'end',
): string {
  const fullWidth = context.measureText(text).width;
  if (fullWidth <= width) return text;
  for (let length = Math.floor((text.length * width) / fullWidth); length > 0; length--) {
    const short = cut === 'end' ? `${text.slice(0, length)}…` : `…${text.slice(-length)}`;
    if (context.measureText(short).width <= width) return short;
  }
  return '';
}

export function encodePng(canvas: HTMLCanvasElement): Blob {
  // `toBlob` encodes in idle time, which a busy page may not have for seconds.
  const base64 = canvas.toDataURL().split(',')[1];
  if (!base64) throw new ScopeError('limit', 'The picture is too large for this browser to save.');
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Blob([bytes], { type: 'image/png' });
}
