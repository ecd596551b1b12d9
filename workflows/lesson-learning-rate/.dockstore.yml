version: 1.2
workflows:
- name: main
  subclass: Galaxy
  publish: true
  primaryDescriptorPath: /lesson-learning-rate.ga
  testParameterFiles:
  - /lesson-learning-rate-tests.yml
  authors:
  - name: The galaxy-fnn contributors
