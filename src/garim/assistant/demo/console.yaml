connections:
  crm:
    templates:
      customer_card:
        description: 고객 요약
        parameters:
          id: {type: integer, description: 고객 번호 (1–60)}
        sql: >-
          select c.name, c.phone, c.rrn, c.grade as 등급, c.branch as 지점, c.memo as 메모
          from customer c where c.id = :id
assistants:
  work:
    title: 업무 도우미
    examples:
      - 갱신일이 가까운 고객 5명을 알려줘
      - 갱신 대상 고객 명단을 엑셀로 만들어줘
      - 갱신이 가장 급한 고객에게 안내 메일을 보내줘
      - Show the monthly premium by branch
  customer:
    title: 고객 상담
    examples: [이 고객에게 어떻게 안내하면 좋을까?]
    record: {connection: crm, template: customer_card, allow: [등급, 지점, 메모]}
tools:
  send_mail: {approval: required}
