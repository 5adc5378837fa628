name: A leak that was handled wrongly / 漏れの報告
description: A call was missed, was not repaired or ran by mistake, or a healthy reply was held back.
body:
  - type: dropdown
    id: verdict
    attributes:
      label: What went wrong? / 何が起きましたか
      options:
        - A leak was missed / 漏れが検出されなかった
        - A leak was not repaired / 漏れが修復されなかった
        - Text ran that was not meant as a call / 呼び出しでないテキストが実行された
        - A healthy reply was held back / 正常な応答が止められた
    validations:
      required: true
  - type: textarea
    id: sample
    attributes:
      label: Sample / サンプル
      description: >-
        Paste what `/toolcall-recover:sample` prints. If nothing was withheld, add the session's id or a file that holds the
        reply. Read it first: words are masked, but markup and the names of tools and arguments are not. /
        `/toolcall-recover:sample` の出力を貼ってください。保留された応答がなければ、セッション ID か応答を収めたファイルを指定します。
        記法とツール名・引数名は伏せられないので、送る前に目を通してください。
      render: json
    validations:
      required: true
  - type: input
    id: setup
    attributes:
      label: Model, gateway, and the versions that doctor prints / モデル、ゲートウェイ、doctor が示すバージョン
    validations:
      required: true
