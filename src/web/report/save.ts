/** Hands the text to the browser as a download. */
export function save(name: string, type: string, text: string): void {
  const link = Object.assign(document.createElement('a'), { download: name });
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.click();
  // The download may begin only after this task.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
