import { shortened } from "../run/words.js";
import { type Content, html } from "./html.js";

/** A user's text for a table's cell, without e-mail addresses. */
export function excerpt(text: string, most = 300): Content {
  return html`<span class="text">${shortened(text, most).replaceAll(/[\p{L}\d._%+-]+@[\p{L}\d.-]*[\p{L}\d]/gu, "(address)")}</span>`;
}
