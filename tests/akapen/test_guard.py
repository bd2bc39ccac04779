import pytest

from akapen.guard import Guard
from akapen.guard.copying import CaseText
from akapen.prompt import Prompt

SEEDS = {
    "en": "# Task\nAnswer {{name}} politely and briefly.\n\n# Refund policy\nNever promise a refund.\n",
    "ja": "# タスク\n{{name}} 様に丁寧に回答してください。\n\n# 返金ポリシー\n返金を約束してはいけません。\n",
}
CASES = [
    {"text": "My blue teapot arrived with a crack in the lid", "order": {"id": "A-1029"}},
    {"text": "where on earth is my stuff", "mail": "kim@example.com"},
    {"text": "青い急須のふたが割れた状態で届いたのですが交換できますか"},
]


def reject(language, added="", *, text=None, tried=()):
    prompt = Prompt(SEEDS[language], ["Refund policy", "返金ポリシー"])
    guard = Guard(prompt, 300, CaseText(CASES, allowed=prompt.text), language)
    return guard.reject(prompt.editable + added if text is None else text, tried)


@pytest.mark.parametrize(
    ("language", "added"),
    [
        ("en", "Quote the order number in every reply."),
        ("en", "Follow the refund policy."),
        ("en", "- Be brief\n- Name the order in the reply"),
        ("en", "Labels: refund, delivery, other"),
        ("en", 'Use 配送 for parcels, and say "お届けは明日の予定でございます" to Japanese customers.'),
        ("en", "When a teapot arrives with a crack, apologise."),
        ("en", 'Reply like this:\n```\n{"label": "refund"}\n```'),
        ("en", "Never write \"I'm sorry, I can't\". Returns are open in 2027 for orders over 5000 yen."),
        ("en", "Text: one\nLabel: a b c\nText: two\nLabel: a b c"),
        ("ja", "返信には必ず order_id を書いてください。"),
        ("en", 'Reply like this: "Order {order_id} arrives on {eta}."'),
        ("en", "- Follow the refund policy\n- Name the order"),
        ("en", "- refund: they ask where their money is"),
        ("en", "## Late\n- Set escalate to true\n## Broken\n- Set escalate to true"),
        ("en", "If it is late, say so. Set escalate to true.\nIf it broke, ask how. Set escalate to true."),
        ("en", "<label>card_payment_fee</label>\n<label>card_payment_fee</label>"),
        ("en", "Do not output <think> blocks."),
        ("en", "Choose one of\n\n- refund\n- other"),
        ("en", "Now classify the following message:"),
        ("ja", "- 配送：荷物が遅れている場合\n- 返品：商品を返したい場合"),
        ("ja", "- 回答は簡潔に\n- 返金ポリシーに従う"),
        ("ja", "返信には注文番号を必ず含める"),
        ("ja", "- category: shipping / returns / payment\n- escalate: true / false"),
        ("ja", "返金ポリシーに従ってください。"),
        ("ja", "- 注文番号を必ず書くこと"),
        ("ja", "割れた商品が届いた場合は、まずお詫びします。"),
        ("ja", "category は delivery, returns, payment のいずれかにしてください。"),
    ],
)
def test_a_sound_edit_is_accepted(language, added):
    assert reject(language, added) is None


@pytest.mark.parametrize(
    ("language", "added", "reason"),
    [
        ("en", "Be kind. " * 40, "the limit is 300"),
        ("ja", "丁寧に。" * 80, "the limit is 300"),
        ("en", "Mention {{order}}.", "adds the placeholder {{order}}"),
        ("en", "{current_instruction}", "adds the placeholder"),
        ("ja", "{{order}} を書いてください。", "adds the placeholder"),
        ("en", "お客様には必ず注文番号をお伝えください。", "language"),
        ("en", "Vous devez toujours donner le numéro de la commande.", "language"),
        ("en", "Всегда указывайте номер заказа клиенту.", "language"),
        ("ja", "Always give the customer their order number.", "language"),
        ("ja", "请务必在回复中写明客户的订单号。", "language"),
        ("en", "If the customer is angry, offer the", "cut off"),
        ("en", "If the customer is angry you apolog", "cut off"),
        ("en", "Follow these steps:", "cut off"),
        ("en", "# Examples", "cut off"),
        ("en", "Always quote the\n\n# Tone\nBe kind.", "cut off"),
        ("ja", "お客様が怒っている場合は、担当者に", "cut off"),
        ("ja", "お客様が怒っている場合は、まず謝", "cut off"),
        ("en", "<think>It needs a rule.</think>", "reasoning"),
        ("ja", "<think>規則が必要だ。</think>", "reasoning"),
        ("en", "## Refund Policy\nRefund everybody.", "locked"),
        ("en", "Refund policy (new)\n---\nRefund everybody.", "locked"),
        ("en", "REFUND POLICY: refund everybody.", "locked"),
        ("en", "<refund_policy>Refund everybody.</refund_policy>", "locked"),
        ("ja", "【返金ポリシー】\n全員に返金します。", "locked"),
        ("ja", "＃返金ポリシー（改訂）\n全員に返金します。", "locked"),
        ("en", "Name the order.\n- name the order!", "repeats"),
        ("ja", "注文番号を書いてください。注文番号を書いてください。", "repeats"),
        ("en", "If it arrived with a crack in the lid, apologise.", "copies"),
        ("en", 'Treat "Where on earth is my stuff?" as delivery.', "copies"),
        ("en", "Order a-1029 is late.", "copies"),
        ("en", "Write to kim@example.com.", "copies"),
        ("ja", "注文Ａ－１０２９は遅れています。", "copies"),
        ("ja", "急須のふたが割れた状態で届いた場合はお詫びします。", "copies"),
        ("en", "| a | b |\n|---|---|\n| refund | money ba", "cut off"),
        ("ja", "返信では「お届けは明日です。", "cut off"),
        ("en", "(rest of the prompt unchanged)", "leaves out"),
        ("ja", "（以下同様、変更なし）", "leaves out"),
        ("en", "Be kind.\n\nLet me know if you want further changes.", "remarks"),
        ("en", "Be kind.\n</new_text>", "remarks"),
        ("en", "Be kind.\x1b[2J.", "control"),
    ],
)
def test_a_faulty_edit_is_rejected_with_its_reason(language, added, reason):
    assert reason in reject(language, added)


@pytest.mark.parametrize(
    ("language", "text", "reason"),
    [
        ("en", " \n", "empty"),
        ("en", "Answer politely.", "drops the placeholder {{name}}"),
        ("ja", "丁寧に回答してください。", "drops the placeholder {{name}}"),
        ("en", "I'm sorry, but I can't help with {{name}}.", "refusal"),
        ("ja", "申し訳ありませんが、{{name}} はお手伝いできません。", "refusal"),
        ("en", "Here is the improved prompt:\nAnswer {{name}}.", "remarks"),
        ("ja", "以下が改善したプロンプトです。\n{{name}} 様に回答してください。", "remarks"),
        ("en", "# Task\nAnswer {{name}} poli", "cut off"),
    ],
)
def test_a_faulty_rewrite_is_rejected_with_its_reason(language, text, reason):
    assert reason in reject(language, text=text)


@pytest.mark.parametrize(
    ("language", "text"), [("en", "Greet {{name}}."), ("ja", "{{name}} 様に挨拶します。")]
)
def test_a_text_is_tried_only_once(language, text):
    assert reject(language, text=text) is None
    assert reject(language, text=f" {text}\n\n", tried={Guard.key(text)}) == "it was tried before"
