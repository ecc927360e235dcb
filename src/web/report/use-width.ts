import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/** An element's width in pixels, kept up to date. It is 0 until the element is first shown. */
export function useWidth(): [RefObject<HTMLDivElement | null>, number] {
  const [holder, [width, setWidth]] = [useRef<HTMLDivElement | null>(null), useState(0)];
  useLayoutEffect(() => {
    const element = holder.current as HTMLDivElement;
    const measure = (): void => setWidth((last) => element.clientWidth || last);
    const observer = new ResizeObserver(measure);
    measure();
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [holder, width];
}
