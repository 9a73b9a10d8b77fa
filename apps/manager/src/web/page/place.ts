/** Notes the selection, and gives what makes it again if its text is still on the page. */
function noteSelection(): () => void {
  const selection = getSelection();
  if (!selection?.anchorNode || !selection.focusNode || selection.isCollapsed) return () => {};
  const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
  const text = selection.toString();
  const lengthOf = (node: Node): number => (node instanceof Text ? node.length : node.childNodes.length);
  return () => {
    if (selection.toString() === text || !anchorNode.isConnected || !focusNode.isConnected) return;
    if (anchorOffset <= lengthOf(anchorNode) && focusOffset <= lengthOf(focusNode))
      selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
    if (selection.toString() === text || anchorNode !== focusNode || !(anchorNode instanceof Text)) return;
    // The words around it have changed.
    const start = anchorNode.data.indexOf(text);
    if (start < 0) selection.removeAllRanges();
    else selection.setBaseAndExtent(anchorNode, start, anchorNode, start + text.length);
  };
}

/**
 * A browser drops the focus and the selection of an element that moves, as a row does when its host changes state.
 * @returns The element that had the focus, if drawing took it off the page.
 */
export function keepingPlace(draw: () => void): HTMLElement | undefined {
  const focused = document.activeElement;
  const reselect = noteSelection();
  draw();
  const dropped =
    focused instanceof HTMLElement && focused !== document.body && document.activeElement === document.body;
  if (dropped) focused.focus({ preventScroll: true });
  reselect();
  return dropped && !focused.isConnected ? focused : undefined;
}
