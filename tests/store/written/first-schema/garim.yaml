roles: {manager: {reveal: all}}
users: {mina: {roles: [manager]}}
patterns: {policy_no: {regex: 'PL-\d{8}', label: 증권번호}}
key_file: key
