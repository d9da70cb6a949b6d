// The account page's panel of whom a listener follows, and who may follow them.

import { createField, createForm } from "../components/form.js";
import { showErrorToast } from "../components/status-messages.js";
import { apiPost } from "../core/api.js";
import { createButton, h, setChildren } from "../core/dom.js";

/** Create the panel from a `GET /api/v1/listener` response. */
export function createFollowersPanel(initialProfile) {
  const lists = [
    h("ul.row", { "aria-label": "Following" }),
    h("ul.row", { "aria-label": "Allowed followers" }),
  ];
  const updateListener = (option, name) =>
    apiPost("listeners", { listener: initialProfile.name, [option]: [name] }).then(render);

  const renderChip = (text, label, option, name) =>
    h(
      "li",
      createButton(text, () => updateListener(option, name).catch(showErrorToast), {
        variant: ".small",
        iconName: "cross",
        label,
      }),
    );

  function render({ friends, pending_friends: pendingFriends, allowed_followers: followers }) {
    const describeFriend = (name) =>
      pendingFriends.includes(name) ? `${name} (not agreed yet)` : name;
    setChildren(
      lists[0],
      friends.map((name) =>
        renderChip(
          describeFriend(name),
          `Stop following ${describeFriend(name)}`,
          "unfollow",
          name,
        ),
      ),
    );
    setChildren(
      lists[1],
      followers.map((name) => renderChip(name, `Stop ${name} from following`, "disallow", name)),
    );
    for (const list of lists) list.hidden = !list.childElementCount;
  }

  function createNameForm(label, submitText, option) {
    const { element, input } = createField(label, { required: true });
    async function onSubmit() {
      await updateListener(option, input.value.trim());
      input.value = "";
    }
    return createForm(element, { submitText, onSubmit, isInline: true });
  }

  render(initialProfile);
  return h(
    "section.panel.stack",
    h("h2", "Friends"),
    h(
      "p.hint",
      "A friend’s taste shapes your recommendations once they allow you to follow them. Whoever you allow can see which artists you play.",
    ),
    createNameForm("Follow a listener", "Follow", "friends"),
    lists[0],
    createNameForm("Allow a follower", "Allow", "allow"),
    lists[1],
  );
}
