// Scrolls this element into view whenever its data changes to a non-empty value, but not on mount.
export default function ({ data, parentElement }) {
  const element = parentElement.host ?? parentElement;
  const previous = element.dataset.anchor;
  element.dataset.anchor = data.anchor;
  if (data.anchor && previous !== undefined && previous !== data.anchor) {
    element.style.scrollMarginBottom = "1rem";
    requestAnimationFrame(() => element.scrollIntoView({ block: "nearest" }));
  }
}
